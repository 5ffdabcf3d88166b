// The three NATS accounts. None imports from another, so no message can cross between them:
// SYS takes revocations, CORE holds JetStream, and EDGE has every user and bench.
import type { Account } from "@nats-io/jwt";
import { z } from "zod";
import { Bus } from "../../../protocols/transport/bus.js";

/** What a broker needs. All of it is secret. */
export const brokerCredentials = z.object({
  v: z.literal(1),
  /** The broker's own token for each account. */
  tokens: z.object({ core: z.string(), edge: z.string(), sys: z.string() }),
  edgeAccount: z.string(),
  /** The seed that signs the EDGE account again, with its revocations. Not the operator's root. */
  accountSigner: z.string(),
  /** The seed that signs users' and benches' tokens. */
  tokenSigner: z.string(),
  /** Let in when the access log is empty, so that their tokens can be made before any broker runs. */
  founders: z.array(
    z.object({ kind: z.enum(["user", "bench"]), name: z.string(), key: z.string() }),
  ),
});
export type BrokerCredentials = z.infer<typeof brokerCredentials>;

/** The server reads a limit that is left out as zero, and then refuses every connection. */
export const UNLIMITED = { subs: -1, data: -1, payload: -1 };
export const ACCOUNT_LIMITS = { ...UNLIMITED, conn: -1, leaf: 0, imports: 0, exports: 0 };

/** A token is revoked if it was issued before this date, so no clock's error can spare one. */
const END_OF_TIME_S = Date.UTC(9999, 0) / 1000;

export function edgeClaims(tokenSigner: string, revokedKeys: readonly string[]): Partial<Account> {
  const template = {
    ...UNLIMITED,
    bearer_token: true,
    pub: { allow: ["in.{{name()}}.>"] },
    sub: { allow: ["out.{{name()}}.>"] },
  };
  return {
    limits: ACCOUNT_LIMITS,
    signing_keys: [{ kind: "user_scope", key: tokenSigner, role: "member", template }],
    revocations: Object.fromEntries(revokedKeys.map((key) => [key, END_OF_TIME_S])),
  };
}

export interface Accounts {
  core: Bus;
  edge: Bus;
  sys: Bus;
}

/** Waits for a server that is not up yet. */
export async function connectAccounts(options: {
  url: string;
  ca?: string | undefined;
  credentials: BrokerCredentials;
}): Promise<Accounts> {
  const { url, ca, credentials } = options;
  const as = (jwt: string): Promise<Bus> => Bus.connect({ url, ca, jwt, waitForServer: true });
  const { tokens } = credentials;
  const [core, edge, sys] = await Promise.all([as(tokens.core), as(tokens.edge), as(tokens.sys)]);
  return { core, edge, sys };
}
