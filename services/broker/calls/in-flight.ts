import { setImmediate } from "node:timers/promises";
import { Condition } from "../../../protocols/runtime/async.js";
import { cancelMessage } from "../../../protocols/wire/calls.js";
import { BrokerError } from "../../../protocols/errors.js";
import { encode, tryDecode } from "../../../protocols/runtime/json.js";
import { limits } from "../../../protocols/limits.js";
import { edge, peer, senderOf } from "../../../protocols/wire/subjects.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import type { Call } from "./call.js";

type Running = { id: string; abort: AbortController; refusal?: BrokerError };

const DRAIN_MS = 1_000;

/** The calls under way, so that they can be counted, cancelled and cut off. */
export class InFlight {
  readonly #core: Bus;
  readonly #edge: Bus;
  readonly #byUser = new Map<string, Set<Running>>();
  readonly #ended = new Condition();

  constructor(core: Bus, edgeBus: Bus) {
    this.#core = core;
    this.#edge = edgeBus;
    // Every broker hears a cancellation, since any of them may have the call.
    edgeBus.subscribe(edge.cancel("*"), ({ subject, data }) =>
      this.#cancel(senderOf(subject), data),
    );
    core.subscribe(peer("all", "cancel.*"), ({ subject, data }) =>
      this.#cancel(subject.split(".").at(-1) ?? "", data),
    );
  }

  async run<T>(
    begun: Omit<Call, "signal" | "progress" | "author">,
    work: (call: Call) => Promise<T>,
  ): Promise<T> {
    const { id, caller } = begun;
    const calls = this.#byUser.get(caller.user) ?? new Set<Running>();
    if (calls.size >= limits.callsPerUser) {
      throw new BrokerError("RATE_LIMITED", `${caller.user} has ${calls.size} calls under way.`, {
        remedy: "Wait for some of them to end.",
      });
    }
    const running: Running = { id, abort: new AbortController() };
    this.#byUser.set(caller.user, calls.add(running));
    try {
      const result = await work({
        ...begun,
        author: { actor: caller.user, client: caller.client },
        signal: running.abort.signal,
        progress: (progress) =>
          this.#edge.publish(edge.progress(caller.user, id), encode(progress)),
      });
      if (running.refusal) throw running.refusal;
      return result;
    } finally {
      calls.delete(running);
      if (calls.size === 0) this.#byUser.delete(caller.user);
      this.#ended.notify();
    }
  }

  cancelEverywhere(user: string, id: string): void {
    this.#core.publish(peer("all", `cancel.${user}`), encode({ id }));
  }

  /** An ended wait gives the state as it is, which a revoked user is no longer to see. */
  cutOff(user: string): void {
    for (const call of this.#byUser.get(user) ?? []) {
      call.refusal = new BrokerError("UNAUTHENTICATED", `${user} was revoked during the call.`, {
        remedy: "Ask an admin for a new token.",
      });
      call.abort.abort();
    }
  }

  /** Ends every wait, and gives the calls a moment to send their replies. */
  async drain(): Promise<void> {
    for (const calls of this.#byUser.values()) calls.forEach(({ abort }) => abort.abort());
    await this.#ended.until(() => this.#byUser.size === 0, DRAIN_MS);
    await setImmediate();
  }

  #cancel(user: string, data: Uint8Array): void {
    // A cancellation has no reply, so there is nobody to tell that it was malformed.
    const id = cancelMessage.safeParse(tryDecode(data)).data?.id;
    for (const call of this.#byUser.get(user) ?? []) if (call.id === id) call.abort.abort();
  }
}
