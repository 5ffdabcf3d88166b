// What `scopebus login` and the gateway that answers it must agree on.
export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
export const loginPaths = { begin: "/login/device", token: "/login/token", page: "/login" };
