// What `scopebus login` and the gateway that answers it must agree on.
import type { Client } from "../../client/index.js";

export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
export const loginPaths = { begin: "/login/device", token: "/login/token", page: "/login" };

/** Approves or denies a device's code, and says what came of it. An admin may name another `user`. */
export async function answerCode(
  client: Client,
  code: string,
  { deny, user }: { deny?: boolean; user?: string },
): Promise<string> {
  const { device, address } = deny
    ? await client.call("login_deny", { code })
    : await client.call("login_approve", { code, user });
  return `${device} (${address}) is ${deny ? "turned away" : `signed in as ${user ?? client.user}`}.`;
}
