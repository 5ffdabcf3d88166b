import { randomBytes } from "node:crypto";
import { BrokerError } from "../../protocols/errors.js";

const LIFETIME_MS = 3_600_000;
const MOST_FOR_A_TOKEN = 20;

/** Codes that each stand in for a token once, so that no token is ever put in a URL. */
export class SignInLinks {
  readonly #waiting = new Map<string, { token: string; expiresAtMs: number }>();
  readonly #now: () => number;

  constructor(now = Date.now) {
    this.#now = now;
  }

  /**
   * The link's path, for a token that is known to be good. The code is in the fragment, which a
   * browser sends to no server, proxy or log.
   */
  issue(token: string, sessionId?: string): string {
    this.#makeRoom(token);
    const code = randomBytes(18).toString("base64url");
    this.#waiting.set(code, { token, expiresAtMs: this.#now() + LIFETIME_MS });
    return `${sessionId === undefined ? "/" : `/sessions/${sessionId}`}#code=${code}`;
  }

  redeem(code: string): string {
    const found = this.#waiting.get(code);
    this.#waiting.delete(code);
    if (found && found.expiresAtMs > this.#now()) return found.token;
    throw new BrokerError("UNAUTHENTICATED", "This sign-in link has been used, or has expired.", {
      remedy: "Run `scopebus console` for a fresh one, or sign in with your token.",
    });
  }

  #makeRoom(wanted: string): void {
    let kept = 0;
    for (const [code, { token, expiresAtMs }] of [...this.#waiting].reverse()) {
      const isSurplus = token === wanted && ++kept >= MOST_FOR_A_TOKEN;
      if (isSurplus || expiresAtMs <= this.#now()) this.#waiting.delete(code);
    }
  }
}

/** This process's. They end with it. */
export const signInLinks = new SignInLinks();
