import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  sign,
  verify,
  type KeyObject,
} from "node:crypto";
import { BrokerError } from "../errors.js";

/** A new Ed25519 key, as PKCS #8 PEM. */
export const newSigningKey = (): string =>
  generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();

export class PublicKey {
  /** Its 32 bytes, in base64url. */
  readonly text: string;
  readonly #key: KeyObject;

  constructor(text: string) {
    this.text = text;
    try {
      this.#key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: text }, format: "jwk" });
    } catch (cause) {
      const remedy = "Give the key as `scopebus audit verify` prints it.";
      throw new BrokerError("INVALID_ARGUMENT", "That is not a public key.", { remedy, cause });
    }
  }

  signed(bytes: Uint8Array, signature: string): boolean {
    const raw = Buffer.from(signature, "base64url");
    // Base64 has several spellings of one value, and a changed spelling is a changed file.
    return raw.toString("base64url") === signature && verify(null, bytes, this.#key, raw);
  }
}

export class SigningKey {
  readonly public: PublicKey;
  readonly #key: KeyObject;

  /** As PEM, or ready made. */
  constructor(key: string | KeyObject) {
    try {
      this.#key = typeof key === "string" ? createPrivateKey(key) : key;
      this.public = new PublicKey(this.#key.export({ format: "jwk" }).x ?? "");
    } catch (cause) {
      throw new BrokerError("SETUP_FAILED", "The audit service's signing key is damaged.", {
        remedy: "Restore keys/audit from a backup.",
        cause,
      });
    }
  }

  sign(bytes: Uint8Array): string {
    return sign(null, bytes, this.#key).toString("base64url");
  }
}
