// A sign-in is kept in two halves, and the gateway keeps neither, so it outlives a restart.
// An HttpOnly cookie holds the token, sealed; the page holds the key, and sends it as a header.
// So a script in the page cannot read the token, another site cannot make a request that counts,
// and another port of this host, to which browsers also send the cookie, cannot open it.
// The sealing is our own because session libraries keep one key on the server, for all sign-ins.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { CookieOptions, Request, Response } from "express";
import { z } from "zod";
import { BrokerError } from "../../protocols/errors.js";
import { token } from "../../protocols/ids.js";
import { decodeAs, encode } from "../../protocols/runtime/json.js";
import { originOf } from "./security.js";

const credential = z.object({ token: z.string(), label: token });
export type Credential = z.infer<typeof credential>;

const CIPHER = "aes-256-gcm";
const TAG = { authTagLength: 16 };
/** Each key seals one message, so the nonce need not vary. */
const NONCE = Buffer.alloc(12);
const LIFETIME_MS = 30 * 86_400_000;

/** With the port, so that two stacks on one machine do not sign each other out. */
const nameFor = (request: Request): string => `scopebus-v1-${originOf(request).port}`;

const termsFor = (request: Request): CookieOptions => ({
  path: "/api",
  maxAge: LIFETIME_MS,
  httpOnly: true,
  sameSite: "strict",
  secure: originOf(request).protocol === "https:",
});

/** Sets the cookie, and gives the page's half. */
export function remember(request: Request, response: Response, secret: Credential): string {
  const key = randomBytes(32);
  const cipher = createCipheriv(CIPHER, key, NONCE, TAG);
  const sealed = [cipher.update(encode(secret)), cipher.final(), cipher.getAuthTag()];
  response.cookie(nameFor(request), Buffer.concat(sealed).toString("base64url"), termsFor(request));
  return key.toString("base64url");
}

export const forget = (request: Request, response: Response): Response =>
  response.clearCookie(nameFor(request), termsFor(request));

export function recall(request: Request): Credential {
  try {
    const sealed = Buffer.from(String(request.cookies[nameFor(request)]), "base64url");
    const key = Buffer.from(String(request.get("x-scopebus-key")), "base64url");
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
