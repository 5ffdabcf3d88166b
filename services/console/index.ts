// `up` imports this only to print a link, so the gateway itself loads apart.
import type { HttpGateway } from "../http/gateway.js";
import type { ConsoleOptions } from "./gateway.js";

export { signInLinks } from "./links.js";

export const consoleOverHttp = async (options: ConsoleOptions): Promise<HttpGateway> =>
  (await import("./gateway.js")).consoleGateway(options);
