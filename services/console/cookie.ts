// A sign-in is kept in two halves, and the gateway keeps neither, so it outlives a restart.
// An HttpOnly cookie holds the token, sealed; the page holds the key, and sends it as a header.
// So a script in the page cannot read the token, another site cannot make a request that counts,
// and another port of this host, to which browsers also send the cookie, cannot open it.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { z } from "zod";
import { BrokerError } from "../../protocols/errors.js";
import { token } from "../../protocols/ids.js";
import { decodeAs, encode } from "../../protocols/runtime/json.js";
import type { Exchange } from "./http.js";

const credential = z.object({ token: z.string(), label: token });
export type Credential = z.infer<typeof credential>;

const CIPHER = "aes-256-gcm";
const TAG = { authTagLength: 16 };
/** Each key seals one message, so the nonce need not vary. */
const NONCE = Buffer.alloc(12);
const LIFETIME_S = 30 * 24 * 3600;

/** With the port, so that two stacks on one machine do not sign each other out. */
const nameAt = ({ port }: URL): string => `scopebus-v1-${port}`;

function setCookie({ url, response }: Exchange, value: string, lifetimeS: number): void {
  const secure = url.protocol === "https:" ? "; Secure" : "";
  const terms = `Path=/api; Max-Age=${lifetimeS}; HttpOnly; SameSite=Strict${secure}`;
  response.setHeader("set-cookie", `${nameAt(url)}=${value}; ${terms}`);
}

/** Gives the page's half. */
export function remember(exchange: Exchange, secret: Credential): string {
  const key = randomBytes(32);
  const cipher = createCipheriv(CIPHER, key, NONCE, TAG);
  const sealed = [cipher.update(encode(secret)), cipher.final(), cipher.getAuthTag()];
  setCookie(exchange, Buffer.concat(sealed).toString("base64url"), LIFETIME_S);
  return key.toString("base64url");
}

export const forget = (exchange: Exchange): void => setCookie(exchange, "", 0);

export function recall({ url, request: { headers } }: Exchange): Credential {
  const prefix = `${nameAt(url)}=`;
  const cookie = headers.cookie?.split("; ").find((pair) => pair.startsWith(prefix)) ?? "";
  try {
    const sealed = Buffer.from(cookie.slice(prefix.length), "base64url");
    const key = Buffer.from(String(headers["x-scopebus-key"]), "base64url");
    const decipher = createDecipheriv(CIPHER, key, NONCE, TAG);
    decipher.setAuthTag(sealed.subarray(-TAG.authTagLength));
    const opened = [decipher.update(sealed.subarray(0, -TAG.authTagLength)), decipher.final()];
    return decodeAs(credential, Buffer.concat(opened));
  } catch {
    throw new BrokerError("UNAUTHENTICATED", "You are not signed in.", {
      remedy: "Run `scopebus console` for a link, or sign in with your token.",
    });
  }
}
