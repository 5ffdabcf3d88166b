import { cancelled } from "../../../protocols/errors.js";
import { randomId } from "../../../protocols/ids.js";
import { deferred } from "../../../protocols/runtime/async.js";
import { encode } from "../../../protocols/runtime/json.js";
import { timeouts } from "../../../protocols/limits.js";
import type { CommandBody, CommandMessage } from "../../../protocols/wire/link.js";
import { decodeReply } from "../../../protocols/wire/calls.js";
import { edge } from "../../../protocols/wire/subjects.js";
import type { Bus, Message } from "../../../protocols/transport/bus.js";
import { benchOffline } from "../../../statecharts/index.js";

export interface Addressee {
  bench: string;
  boot: string;
}

/** The times of a command, fixed when it is asked for: a slow log must not make it run late. */
export function scheduleCommand(takesMs: number): { deadlineMs: number; settleByMs: number } {
  const deadlineMs = Date.now() + timeouts.deliveryMs;
  return { deadlineMs, settleByMs: deadlineMs + takesMs + timeouts.deliveryMs };
}

const PROBE_EVERY_MS = 1000;

/** Sends a command to its bench, once, and finds out whether anyone is there to hear. */
export class Dispatcher {
  readonly #bus: Bus;
  readonly #broker: string;
  readonly #inFlight = new Map<string, (reply: Message) => void>();

  constructor(edgeBus: Bus, broker: string) {
    this.#bus = edgeBus;
    this.#broker = broker;
    edgeBus.subscribe(edge.commandReply("*", broker, "*"), (reply) => {
      this.#inFlight.get(reply.subject)?.(reply);
    });
  }

  /** Until `outcome` settles, `onUndelivered` is called if the command surely reached nobody. */
  send(
    { bench, boot }: Addressee,
    command: Omit<CommandMessage, "boot">,
    outcome: Promise<unknown>,
    onUndelivered: () => void,
  ): void {
    if (!this.#bus.isUp) return onUndelivered();
    const reply = edge.commandReply(bench, this.#broker, command.id);
    const forget = (): boolean => this.#inFlight.delete(reply);
    this.#inFlight.set(reply, ({ undelivered }) => undelivered && onUndelivered());
    outcome.then(forget, forget);
    this.#publish(bench, { ...command, boot }, reply);
  }

  /**
   * Puts a question that changes nothing, and so needs no log. The bench's answer comes straight
   * back. The question is given up as BENCH_OFFLINE once its worker has gone, or `isSameBoot` is false.
   */
  async ask(
    worker: Addressee & { isSameBoot(): boolean },
    body: Extract<CommandBody, { to: "past" }>,
    signal: AbortSignal,
  ): Promise<unknown> {
    if (signal.aborted) throw cancelled();
    const { bench, boot } = worker;
    const id = randomId();
    const subject = edge.commandReply(bench, this.#broker, id);
    const answer = deferred<Uint8Array>();
    const lost = (): void => answer.reject(benchOffline(bench));
    const giveUp = (): void => {
      this.cancel(worker, id);
      answer.reject(cancelled());
    };
    this.#publish(bench, { id, boot, deadlineMs: scheduleCommand(0).deadlineMs, body }, subject);
    this.#inFlight.set(subject, (reply) =>
      reply.undelivered ? lost() : answer.resolve(reply.data),
    );
    signal.addEventListener("abort", giveUp);
    const probing = setInterval(() => {
      void this.reachesWorker(worker).then((isThere) => (isThere && worker.isSameBoot()) || lost());
    }, PROBE_EVERY_MS);
    try {
      return decodeReply(await answer.promise);
    } finally {
      clearInterval(probing);
      signal.removeEventListener("abort", giveUp);
      this.#inFlight.delete(subject);
    }
  }

  cancel({ bench, boot }: Addressee, id: string, what?: { outlasting: true }): void {
    this.#publish(bench, { id, boot, deadlineMs: 0, body: { to: "cancel", ...what } });
  }

  /** False when NATS knows that no worker listens. To cancel a command that never was does nothing. */
  reachesWorker({ bench, boot }: Addressee): Promise<boolean> {
    const message: CommandMessage = { id: randomId(), boot, deadlineMs: 0, body: { to: "cancel" } };
    return this.#reaches(bench, edge.command(bench), encode(message));
  }

  /** False when NATS knows that a call's sender has gone. A client ignores a reply to no request. */
  reachesCaller(user: string, reply: string): Promise<boolean> {
    return this.#reaches(user, reply.replace(/[^.]+$/, "probe"), new Uint8Array());
  }

  async #reaches(name: string, subject: string, data: Uint8Array): Promise<boolean> {
    if (!this.#bus.isUp) return true;
    const reply = edge.commandReply(name, this.#broker, randomId());
    let isHeard = true;
    this.#inFlight.set(reply, ({ undelivered }) => (isHeard = !undelivered));
    this.#bus.publish(subject, data, reply);
    // The server says that nobody listens before it answers the flush. A lost link proves nothing.
    await this.#bus.flush().catch(() => undefined);
    this.#inFlight.delete(reply);
    return isHeard;
  }

  #publish(bench: string, message: CommandMessage, reply?: string): void {
    this.#bus.publish(edge.command(bench), encode(message), reply);
  }
}
