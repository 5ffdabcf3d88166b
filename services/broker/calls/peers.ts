import { deferred } from "../../../protocols/runtime/async.js";
import { answerOn, decodeReply } from "../../../protocols/wire/calls.js";
import { encode } from "../../../protocols/runtime/json.js";
import { peer } from "../../../protocols/wire/subjects.js";
import { NoAnswer, type Bus } from "../../../protocols/transport/bus.js";

/** Silence proves nothing, so there is no use in waiting long for it. */
const PING_MS = 500;
const ALIVE_FOR_MS = 500;
const WATCH_EVERY_MS = 1_000;

/**
 * The other brokers. One is alive for as long as NATS has its subscription, which the server
 * drops at once for a dead process and after a few pings for a frozen one. A wrong guess costs
 * only a change of owner, since the log fences the former one.
 */
export class Peers {
  readonly #core: Bus;
  readonly #id: string;
  readonly #checks = new Map<string, Promise<boolean>>();

  constructor(core: Bus, id: string) {
    this.#core = core;
    this.#id = id;
    this.answer("ping", () => true);
  }

  answer(topic: string, handle: (question: unknown) => unknown): void {
    answerOn(this.#core, peer(this.#id, topic), handle);
  }

  /** Throws NoAnswer, or the peer's own error. */
  async ask(broker: string, topic: string, question: unknown, timeoutMs: number): Promise<unknown> {
    return decodeReply(await this.#core.request(peer(broker, topic), encode(question), timeoutMs));
  }

  /** Like `ask`, for an answer that may be long in coming: it fails as soon as the peer is gone. */
  async askWhileAlive(
    broker: string,
    topic: string,
    question: unknown,
    timeoutMs: number,
  ): Promise<unknown> {
    const gone = deferred<never>();
    const watch = setInterval(() => {
      void this.isAlive(broker).then((alive) => alive || gone.reject(new NoAnswer("closed")));
    }, WATCH_EVERY_MS);
    try {
      return await Promise.race([this.ask(broker, topic, question, timeoutMs), gone.promise]);
    } finally {
      clearInterval(watch);
    }
  }

  isAlive(broker: string): Promise<boolean> {
    const known = this.#checks.get(broker);
    if (known) return known;
    const check = this.ask(broker, "ping", null, PING_MS).then(
      () => true,
      (error: unknown) => !(error instanceof NoAnswer && error.why === "nobody-listens"),
    );
    this.#checks.set(broker, check);
    void check.then(() => setTimeout(() => this.forget(broker), ALIVE_FOR_MS).unref());
    return check;
  }

  forget(broker: string): void {
    this.#checks.delete(broker);
  }
}
