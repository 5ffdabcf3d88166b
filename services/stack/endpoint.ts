// Which broker a command talks to, and as whom.
import { BrokerError } from "../../protocols/errors.js";
import type { Endpoint } from "../../protocols/wire/token.js";
import { endpointOf, readDiscovery, readLogin, readNamedFile, scopebusHome } from "./home.js";
import { startInBackground } from "./background.js";
import { askStack } from "./control.js";

export interface EndpointFlags {
  url?: string;
  token?: string;
  /** The path of a PEM file. */
  ca?: string;
}

/** A variable that is set but empty counts as not set. */
export const fromEnv = (name: string): string | undefined =>
  process.env[name] === "" ? undefined : process.env[name]?.trim();

/** What flags, and then the environment, say outright. */
export function givenEndpoint(flags: EndpointFlags): Partial<Endpoint> {
  const caFile = flags.ca ?? fromEnv("SCOPEBUS_CA");
  const tokenFile = fromEnv("SCOPEBUS_TOKEN_FILE");
  return {
    url: flags.url ?? fromEnv("SCOPEBUS_URL"),
    token:
      flags.token ??
      fromEnv("SCOPEBUS_TOKEN") ??
      (tokenFile && readNamedFile(tokenFile, "the token file").trim()),
    ca: caFile && readNamedFile(caFile, "the CA certificate"),
  };
}

/** Flags, then the environment, then the stored login, then the local stack. */
export async function findEndpoint(
  flags: EndpointFlags,
  { autostart = false }: { autostart?: boolean } = {},
): Promise<Endpoint> {
  const { url, token, ca } = givenEndpoint(flags);
  const known = await storedEndpoint(url, autostart && token === undefined);
  if (known) return { url: known.url, token: token ?? known.token, ca: ca ?? known.ca };
  if (url !== undefined && token !== undefined) return { url, token, ca };
  if (url !== undefined) {
    throw new BrokerError("UNAUTHENTICATED", `There is no token for ${url}.`, {
      remedy: "Run `scopebus login`, or give --token or SCOPEBUS_TOKEN.",
    });
  }
  throw new BrokerError("BROKER_UNAVAILABLE", `No stack is running in ${scopebusHome()}.`, {
    remedy: "Start one with `scopebus up`, or reach a lab's with `scopebus login`.",
  });
}

/** A stored token is sent only to the address that it was stored for. */
async function storedEndpoint(
  url: string | undefined,
  start: boolean,
): Promise<Endpoint | undefined> {
  const fits = (known: Endpoint | undefined): Endpoint | undefined =>
    url === undefined || known?.url === url ? known : undefined;
  const login = fits(readLogin("user"));
  if (login) return login;
  if (!(await askStack("ready"))) {
    if (!start || url !== undefined) return undefined;
    await startInBackground();
  }
  const local = readDiscovery();
  return fits(local && endpointOf(local));
}
