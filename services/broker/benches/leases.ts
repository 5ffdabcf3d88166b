import { SerialQueue } from "../../../protocols/runtime/async.js";
import { BrokerError, cancelled } from "../../../protocols/errors.js";
import type { Author } from "../../../protocols/events/envelope.js";
import { randomId } from "../../../protocols/ids.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import * as chart from "../../../statecharts/index.js";
import type { Call } from "../calls/call.js";
import { byBroker } from "../sessions/session-log.js";
import type { Dispatcher } from "./dispatcher.js";
import type { BenchWriter } from "./bench-log.js";

type LeasedBench = BenchWriter & {
  sessions: { occupant: string | undefined };
  probeLink(): Promise<void>;
};
type Reason = Extract<chart.LeaseRequest, { type: "end" }>["reason"];

/** One user's calls of bench_acquire that are under way. They share a place in the queue. */
interface Waiters {
  calls: number;
  /** Whether the user knows that they have the lease. */
  told: boolean;
}

const PROBE_CALLER_MS = 500;

/** Runs one bench's lease chart against the clock. */
export class Leases {
  readonly #bench: LeasedBench;
  readonly #dispatcher: Dispatcher;
  readonly #waiting = new Map<string, Waiters>();
  readonly #turns = new SerialQueue();
  /** The appends to sessions' logs that the lease has allowed, and that are not yet stored. */
  readonly #allowed = new Set<Promise<unknown>>();
  #activeMs = 0;

  constructor(bench: LeasedBench, dispatcher: Dispatcher) {
    this.#bench = bench;
    this.#dispatcher = dispatcher;
  }

  get holder(): string | undefined {
    return this.#lease.held?.user ?? this.#bench.sessions.occupant;
  }

  /** Any call of the holder's on the bench renews the lease, at the next tick. */
  touch(user: string): void {
    if (this.#isHeldBy(user)) this.#activeMs = Date.now();
  }

  checkHolder(user: string): void {
    chart.checkHolder(user, this.#lease, this.#now);
  }

  /**
   * Runs an append to a session's log, unless another user has the lease. The lease is in another
   * log, so the store cannot refuse a late append: instead, the lease changes only between appends.
   */
  async allow<T>(user: string, append: () => Promise<T>): Promise<T> {
    const { appending } = await this.#turns.run(() => {
      this.#checkLease(user);
      const appending = append();
      this.#allowed.add(appending);
      return { appending };
    });
    return appending.finally(() => this.#allowed.delete(appending));
  }

  async acquire(call: Call, args: Args<"bench_acquire">): Promise<Result<"bench_acquire">> {
    const { user } = call.caller;
    await this.tick();
    const waiters = this.#waiting.get(user) ?? { calls: 0, told: this.#isHeldBy(user) };
    this.#waiting.set(user, waiters);
    waiters.calls++;
    try {
      const lease = await this.#obtain(call, args);
      waiters.told = true;
      return lease;
    } finally {
      if (--waiters.calls === 0) {
        this.#waiting.delete(user);
        // Nobody is left to be told, so neither a place nor the bench may stay with them.
        if (!waiters.told) await this.end(call.author, user, "released");
      }
    }
  }

  /** Grants the lease to a caller who has not asked for it, unless they have it already. */
  async lend({ author, caller: { user } }: Call, ticket: string, ttlMs: number): Promise<void> {
    // Asked in turn, since a lease that was lent before may be about to be given back.
    if (await this.#turns.run(() => this.#isHeldBy(user))) return;
    await this.#request(author, { type: "acquire", ticket, user, ttlMs, waitMs: 0 });
  }

  /** Gives up the user's lease or their place in the queue, and gives whether they had either. */
  async release(author: Author, user: string): Promise<boolean> {
    if (!this.#isQueued(user)) this.#checkLease(user);
    return this.end(author, user, "released");
  }

  /** Gives whether `user` had the lease or, with the reason `released`, a place in the queue. */
  async end(author: Author, user: string, reason: Reason): Promise<boolean> {
    const ended = await this.#request(author, { type: "end", user, reason });
    await this.tick();
    return ended;
  }

  async tick(): Promise<void> {
    const tick = (): chart.LeaseRequest => ({
      type: "tick",
      activeMs: this.#activeMs,
      waiting: this.#waiting,
    });
    while (chart.decideLease(tick(), this.#lease, this.#now).length > 0) {
      await this.#request(byBroker, tick());
    }
  }

  async #obtain(
    call: Call,
    { ttlMs, waitMs }: Args<"bench_acquire">,
  ): Promise<Result<"bench_acquire">> {
    const { user } = call.caller;
    // Not the call's id, which its caller chooses, and so might share with another in the queue.
    const claim = { type: "acquire", ticket: randomId(), user, ttlMs } as const;
    await this.#request(call.author, { ...claim, waitMs });
    if (this.#isQueued(user)) await this.#waitInQueue(call, waitMs);
    if (call.signal.aborted) throw cancelled();
    // A place that an earlier call took is granted on that call's terms.
    if (this.#isHeldBy(user) && this.#lease.held?.ttlMs !== ttlMs) {
      await this.#request(call.author, { ...claim, waitMs: 0 });
    }

    const { held } = this.#lease;
    if (held?.user !== user) throw this.#whyNot(user);
    const until = new Date(held.untilMs).toISOString();
    return { bench: this.#bench.name, holder: user, until, ttlMs: held.ttlMs };
  }

  /** A caller that has crashed cancels nothing, so we look whether it is still there. */
  async #waitInQueue({ caller: { user }, reply, signal }: Call, waitMs: number): Promise<void> {
    const isOver = (): boolean => !this.#isQueued(user);
    const untilMs = Date.now() + waitMs;
    do {
      const spanMs = Math.min(PROBE_CALLER_MS, untilMs - Date.now());
      await this.#bench.log.changed.until(isOver, spanMs, signal);
      if (!(await this.#dispatcher.reachesCaller(user, reply))) throw cancelled();
    } while (!isOver() && !signal.aborted && Date.now() < untilMs);
  }

  #whyNot(user: string): BrokerError {
    const { name, state } = this.#bench;
    if (!this.#isQueued(user)) {
      return new BrokerError("CANCELLED", `${user} has left the queue for the bench ${name}.`, {
        remedy: "Join it again with bench_acquire.",
      });
    }
    if (!state.linkUp) return chart.benchOffline(name);
    return chart.benchBusy(name, this.holder ?? "Someone else");
  }

  /** Gives whether anything changed. */
  #request(author: Author, request: chart.LeaseRequest): Promise<boolean> {
    return this.#turns.run(async () => {
      if (request.type !== "end" && !this.#lease.held) await this.#bench.probeLink();
      await Promise.allSettled(this.#allowed);
      let changed = false;
      await this.#bench.change(author, ({ lease }) => {
        const events = chart.decideLease(request, lease, this.#now);
        changed = events.length > 0;
        if (events.some(({ type }) => type === "lease.ended")) this.#activeMs = 0;
        return events;
      });
      return changed;
    });
  }

  /** For a session's own commands, where who has control is the only other question. */
  #checkLease(user: string): void {
    chart.checkHolder(user, this.#lease, { ...this.#now, occupant: undefined });
  }

  #isHeldBy(user: string): boolean {
    return this.#lease.held?.user === user;
  }

  #isQueued(user: string): boolean {
    return chart.placeOf(user, this.#lease) !== undefined;
  }

  get #lease(): chart.Lease {
    return this.#bench.state.lease;
  }

  get #now(): chart.LeaseContext {
    const { name: bench, state, sessions } = this.#bench;
    return { bench, nowMs: Date.now(), offline: !state.linkUp, occupant: sessions.occupant };
  }
}
