// The broker's half of the device flow (RFC 8628): codes that wait for a user's approval.
// They are kept in memory, because one who has not signed in must not be able to write to the log.
import { randomBytes, randomInt } from "node:crypto";
import { z } from "zod";
import { BrokerError } from "../../../protocols/errors.js";
import { decodeAs, encode } from "../../../protocols/runtime/json.js";
import { NoAnswer, type Bus } from "../../../protocols/transport/bus.js";

const LIFETIME_MS = 10 * 60_000;
const INTERVAL_MS = 2_000;
const SLOW_DOWN_MS = 5_000;
const MOST_WAITING = 500;
const MOST_FROM_ONE_ADDRESS = 20;
const ASK_TIMEOUT_MS = 3_000;
/** No vowels, so that no word is spelt, and no digits to mistake for letters. */
const ALPHABET = "BCDFGHJKLMNPQRSTVWXZ";

const asker = z.object({ device: z.string(), address: z.string() });
export type Asker = z.infer<typeof asker>;

/** With no token and no denial, a verdict only asks who is waiting. */
const verdict = z.object({ token: z.string().optional(), denied: z.boolean().optional() });
type Verdict = z.infer<typeof verdict>;

interface Waiting extends Asker, Verdict {
  expiresAtMs: number;
  intervalMs: number;
  polledAtMs: number;
  stopListening(): void;
}

export type PollAnswer =
  | { token: string }
  | { error: "authorization_pending" | "slow_down" | "access_denied" | "expired_token" };

const subjectOf = (userCode: string): string =>
  `login.${userCode.toUpperCase().replace(/[^A-Z]/g, "")}`;

export class DeviceLogins {
  readonly #core: Bus;
  readonly #now: () => number;
  readonly #waiting = new Map<string, Waiting>();

  constructor(core: Bus, now = Date.now) {
    this.#core = core;
    this.#now = now;
  }

  begin(who: Asker): {
    deviceCode: string;
    userCode: string;
    expiresInS: number;
    intervalS: number;
  } {
    this.#makeRoom(who.address);
    const half = (): string =>
      Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
    const [deviceCode, userCode] = [randomBytes(32).toString("base64url"), `${half()}-${half()}`];
    const waiting: Waiting = {
      ...who,
      expiresAtMs: this.#now() + LIFETIME_MS,
      intervalMs: INTERVAL_MS,
      polledAtMs: -Infinity,
      // Over the bus, because the approval may reach another broker than this one.
      stopListening: this.#core.subscribe(subjectOf(userCode), ({ data, reply }) => {
        const isOpen = waiting.expiresAtMs > this.#now() && !waiting.token && !waiting.denied;
        if (isOpen) Object.assign(waiting, decodeAs(verdict, data));
        if (reply) this.#core.publish(reply, encode(isOpen ? who : null));
      }),
    };
    this.#waiting.set(deviceCode, waiting);
    return { deviceCode, userCode, expiresInS: LIFETIME_MS / 1000, intervalS: INTERVAL_MS / 1000 };
  }

  /** A token is given once. */
  poll(deviceCode: string): PollAnswer {
    const waiting = this.#waiting.get(deviceCode);
    const nowMs = this.#now();
    if (!waiting || waiting.expiresAtMs <= nowMs) return { error: "expired_token" };
    if (waiting.token || waiting.denied) {
      this.#forget(deviceCode);
      return waiting.token ? { token: waiting.token } : { error: "access_denied" };
    }
    const tooSoon = nowMs - waiting.polledAtMs < waiting.intervalMs;
    waiting.polledAtMs = nowMs;
    if (tooSoon) waiting.intervalMs += SLOW_DOWN_MS;
    return { error: tooSoon ? "slow_down" : "authorization_pending" };
  }

  /** Passes a verdict to whichever broker holds the code, and says who was waiting. */
  async tell(userCode: string, said: Verdict): Promise<Asker> {
    const reply = await this.#core
      .request(subjectOf(userCode), encode(said), ASK_TIMEOUT_MS)
      .catch((error: unknown) => {
        if (error instanceof NoAnswer) return undefined;
        throw error;
      });
    const who = reply && decodeAs(asker.nullable(), reply);
    if (who) return who;
    throw new BrokerError("NOT_FOUND", `No login is waiting with the code ${userCode}.`, {
      remedy:
        "Check the code. It lasts ten minutes and is used once; `scopebus login` gives another.",
    });
  }

  #forget(deviceCode: string): void {
    this.#waiting.get(deviceCode)?.stopListening();
    this.#waiting.delete(deviceCode);
  }

  #makeRoom(address: string): void {
    for (const [deviceCode, { expiresAtMs }] of this.#waiting) {
      if (expiresAtMs <= this.#now()) this.#forget(deviceCode);
    }
    const theirs = [...this.#waiting.values()].filter((waiting) => waiting.address === address);
    if (this.#waiting.size < MOST_WAITING && theirs.length < MOST_FROM_ONE_ADDRESS) return;
    throw new BrokerError("RATE_LIMITED", "Too many logins are waiting for approval.", {
      remedy: "Try again in ten minutes, or ask an admin for a token.",
    });
  }
}
