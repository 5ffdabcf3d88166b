// Making keys and signing with them. Loaded only when needed: most starts sign nothing.
import { encodeAccount, encodeOperator, encodeUser, type KeyPair, type User } from "@nats-io/jwt";
import { BROKER_ACTOR } from "../../../protocols/ids.js";
import { ACCOUNT_LIMITS, edgeClaims, UNLIMITED, type BrokerCredentials } from "./accounts.js";
import { newMemberKey, newPair, pairOf, seedOf } from "./nkeys.js";

/** Whom nats-server believes: signed statements, with no secret among them. */
export interface Trust {
  operator: string;
  systemAccount: string;
  /** Each account's JWT, by its public key. */
  accounts: Record<string, string>;
}

export interface LabKeys {
  trust: Trust;
  broker: BrokerCredentials;
  /** The audit service's token for the CORE account. */
  auditToken: string;
  /** Of the founders: the admin `owner` and the bench `local`. */
  ownerToken: string;
  benchToken: string;
}

const JETSTREAM = { mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 };

/** The operator's and the accounts' own keys sign once, here, and are then forgotten. */
export async function createLabKeys(): Promise<LabKeys> {
  const [operator, accountSigner] = [newPair("Operator"), newPair("Operator")];
  const [sys, core, edge] = [newPair("Account"), newPair("Account"), newPair("Account")];
  const service = (name: string, account: KeyPair, rights: Partial<User> = {}): Promise<string> =>
    encodeUser(name, newMemberKey(), account, { ...UNLIMITED, bearer_token: true, ...rights });

  const owner = { kind: "user", name: "owner", key: newMemberKey() } as const;
  const local = { kind: "bench", name: "local", key: newMemberKey() } as const;
  const broker: BrokerCredentials = {
    v: 1,
    tokens: {
      core: await service(BROKER_ACTOR, core),
      edge: await service(BROKER_ACTOR, edge, {
        pub: { allow: ["out.>"] },
        sub: { allow: ["in.>"] },
      }),
      sys: await service(BROKER_ACTOR, sys, {
        pub: { allow: ["$SYS.REQ.CLAIMS.UPDATE", "$SYS.REQ.ACCOUNT.*.CONNZ"] },
        sub: { allow: ["_INBOX.>", "$SYS.ACCOUNT.*.DISCONNECT"] },
      }),
    },
    edgeAccount: edge.getPublicKey(),
    accountSigner: seedOf(accountSigner),
    tokenSigner: seedOf(newPair("Account")),
    founders: [owner, local],
  };

  const signer = { signer: accountSigner };
  const [systemAccount, coreLimits] = [sys.getPublicKey(), { ...ACCOUNT_LIMITS, ...JETSTREAM }];
  // The server gives the system account exports of its own.
  const sysLimits = { ...ACCOUNT_LIMITS, imports: -1, exports: -1, wildcards: true };
  const trust: Trust = {
    operator: await encodeOperator("scopebus", operator, {
      signing_keys: [accountSigner.getPublicKey()],
      system_account: systemAccount,
    }),
    systemAccount,
    accounts: {
      [systemAccount]: await encodeAccount("SYS", sys, { limits: sysLimits }, signer),
      [core.getPublicKey()]: await encodeAccount("CORE", core, { limits: coreLimits }, signer),
      [broker.edgeAccount]: await signEdgeAccount(broker, []),
    },
  };
  return {
    trust,
    broker,
    auditToken: await service("audit", core),
    ownerToken: await signToken(broker, owner),
    benchToken: await signToken(broker, local),
  };
}

export function signEdgeAccount(
  { edgeAccount, accountSigner, tokenSigner }: BrokerCredentials,
  revokedKeys: readonly string[],
): Promise<string> {
  const claims = edgeClaims(pairOf(tokenSigner).getPublicKey(), revokedKeys);
  return encodeAccount("EDGE", edgeAccount, claims, { signer: pairOf(accountSigner) });
}

export function signToken(
  { edgeAccount, tokenSigner }: BrokerCredentials,
  { name, key, expiresAt }: { name: string; key: string; expiresAt?: string | undefined },
): Promise<string> {
  const expiry = expiresAt !== undefined && { exp: Math.floor(Date.parse(expiresAt) / 1000) };
  const options = { signer: pairOf(tokenSigner), scopedUser: true, ...expiry };
  return encodeUser(name, key, edgeAccount, {}, options);
}
