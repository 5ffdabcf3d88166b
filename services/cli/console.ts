// `scopebus console`: trades the user's token for a link.
import { z } from "zod";
import { BrokerError } from "../../protocols/errors.js";
import { wireError } from "../../protocols/model/wire-error.js";
import type { EndpointFlags } from "./connect.js";
import { findEndpoint } from "../stack/endpoint.js";
import { localStackAt } from "../stack/home.js";
import { askFor, checkPrivate, httpUrl } from "../http/request.js";

export interface ConsoleFlags extends EndpointFlags {
  address?: string;
  insecure?: boolean;
}

const answer = z.union([z.object({ path: z.string() }), z.object({ error: wireError })]);

export async function signInLink(
  sessionId: string | undefined,
  flags: ConsoleFlags,
): Promise<string> {
  const { url, token, ca } = await findEndpoint(flags);
  const address =
    flags.address === undefined ? localConsole(url) : checkPrivate(httpUrl(flags.address), flags);
  const notConsole = (): BrokerError =>
    new BrokerError("SETUP_FAILED", `${address.origin} is not a scopebus console.`, {
      remedy: "Give the HTTP address of `scopebus up` or of `scopebus serve console`.",
    });
  const request = { json: { token, sessionId }, ca };
  const said = await askFor(answer, new URL("/api/link", address), request, notConsole);
  if ("error" in said) throw BrokerError.fromWire(said.error);
  return address.origin + said.path;
}

/** A token is sent unasked only to the stack that it is for. */
function localConsole(natsUrl: string): URL {
  const local = localStackAt(natsUrl);
  if (local) return new URL(local.httpUrl);
  throw new BrokerError("INVALID_ARGUMENT", `Say where the console of ${natsUrl} is.`, {
    remedy: "Give --address, such as https://lab.example:7421 (7424 for `scopebus serve console`).",
  });
}
