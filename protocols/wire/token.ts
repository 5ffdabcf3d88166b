import { z } from "zod";
import { BrokerError } from "../errors.js";
import { name } from "../ids.js";
import { edge } from "./subjects.js";
import { Bus } from "../transport/bus.js";

/** How a user or a bench reaches the broker. */
export interface Endpoint {
  url: string;
  token: string;
  /** PEM text of the lab's certificate authority. */
  ca?: string;
}

/** Whom a token claims to be. Only the server's acceptance of it proves the claim. */
export function nameIn(token: string): string {
  try {
    const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
    return z.object({ name }).parse(JSON.parse(claims)).name;
  } catch (cause) {
    throw new BrokerError("UNAUTHENTICATED", "That is not a scopebus token.", {
      remedy: "Use the whole line that `scopebus user add` or `scopebus bench add` printed.",
      cause,
    });
  }
}

/** Connects to the EDGE account as the token's user or bench. */
export async function connectToEdge(
  { url, token, ca }: Endpoint,
  waitForServer = false,
): Promise<{ bus: Bus; name: string }> {
  const name = nameIn(token);
  const bus = await Bus.connect({
    url,
    jwt: token,
    ca,
    inboxPrefix: edge.inbox(name),
    waitForServer,
  });
  return { bus, name };
}
