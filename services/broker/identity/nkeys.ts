// The library's key pairs, with Node doing the arithmetic. Its own is in JavaScript, and takes
// over half a second for a new lab's keys, and tens of milliseconds of the broker's for a token.
import { createPrivateKey, createPublicKey, randomBytes, sign, type KeyObject } from "node:crypto";
import { createPair, fromSeed, Prefix, type KeyPair } from "@nats-io/nkeys";
import { Codec } from "@nats-io/nkeys/lib/codec.js";
import { decode } from "../../../protocols/runtime/json.js";
import { SigningKey } from "../../../protocols/runtime/signing.js";

/** What precedes an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");
const KEY_BYTES = 32;

const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

const secretOf = (raw: Uint8Array): KeyObject =>
  createPrivateKey({ key: Buffer.concat([PKCS8_HEADER, raw]), format: "der", type: "pkcs8" });

export function pairOf(seed: string): KeyPair {
  const { prefix, buf } = Codec.decodeSeed(Buffer.from(seed));
  const secret = secretOf(buf);
  const point = createPublicKey(secret)
    .export({ format: "der", type: "spki" })
    .subarray(-KEY_BYTES);
  return Object.assign(fromSeed(Buffer.from(seed)), {
    getPublicKey: () => text(Codec.encode(prefix, point)),
    getPrivateKey: () => Codec.encode(Prefix.Private, Buffer.concat([buf, point])),
    sign: (input: Uint8Array) => sign(null, input, secret),
  });
}

export const signingKeyOf = (seed: string): SigningKey =>
  new SigningKey(secretOf(Codec.decodeSeed(Buffer.from(seed)).buf));

/** The key that a token says it was signed by, as a PublicKey's text; undefined if it is no token. */
export function issuerOf(token: string): string | undefined {
  try {
    const { iss } = decode(Buffer.from(token.split(".")[1] ?? "", "base64url")) as { iss: string };
    return Buffer.from(Codec.decode(Prefix.Account, Buffer.from(iss))).toString("base64url");
  } catch {
    return undefined;
  }
}

export const seedOf = (pair: KeyPair): string => text(pair.getSeed());

export const newPair = (kind: "Operator" | "Account"): KeyPair =>
  pairOf(seedOf(createPair(Prefix[kind])));

/** A bearer token proves no possession of its key, so the key is only a name to revoke it by. */
export const newMemberKey = (): string => text(Codec.encode(Prefix.User, randomBytes(KEY_BYTES)));
