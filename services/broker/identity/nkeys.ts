// The library's key pairs, with Node doing the arithmetic. Its own is in JavaScript, and takes
// over half a second for a new lab's keys, and tens of milliseconds of the broker's for a token.
import { createPrivateKey, createPublicKey, randomBytes, sign } from "node:crypto";
import { createPair, fromSeed, Prefix, type KeyPair } from "@nats-io/nkeys";
import { Codec } from "@nats-io/nkeys/lib/codec.js";

/** What precedes an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");
const KEY_BYTES = 32;

const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

export function pairOf(seed: string): KeyPair {
  const { prefix, buf } = Codec.decodeSeed(Buffer.from(seed));
  const secret = createPrivateKey({
    key: Buffer.concat([PKCS8_HEADER, buf]),
    format: "der",
    type: "pkcs8",
  });
  const point = createPublicKey(secret)
    .export({ format: "der", type: "spki" })
    .subarray(-KEY_BYTES);
  return Object.assign(fromSeed(Buffer.from(seed)), {
    getPublicKey: () => text(Codec.encode(prefix, point)),
    getPrivateKey: () => Codec.encode(Prefix.Private, Buffer.concat([buf, point])),
    sign: (input: Uint8Array) => sign(null, input, secret),
  });
}

export const seedOf = (pair: KeyPair): string => text(pair.getSeed());

export const newPair = (kind: "Operator" | "Account"): KeyPair =>
  pairOf(seedOf(createPair(Prefix[kind])));

/** A bearer token proves no possession of its key, so the key is only a name to revoke it by. */
export const newMemberKey = (): string => text(Codec.encode(Prefix.User, randomBytes(KEY_BYTES)));
