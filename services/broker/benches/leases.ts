import { cancelled } from "../../../protocols/errors.js";
import type { Author } from "../../../protocols/events/envelope.js";
import { randomId } from "../../../protocols/ids.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import * as chart from "../../../statecharts/index.js";
import type { Call } from "../call.js";
import { byBroker } from "../sessions/live-session.js";
import type { OwnedBench } from "./owned-bench.js";

type Reason = Extract<chart.LeaseRequest, { type: "end" }>["reason"];

/** Runs one bench's lease chart against the clock. */
export class Leases {
  readonly #bench: OwnedBench;
  #activeMs = 0;

  constructor(bench: OwnedBench) {
    this.#bench = bench;
  }

  get holder(): string | undefined {
    return this.#lease.held?.user ?? this.#bench.sessions.occupant;
  }

  /** Any call of the holder's on the bench renews the lease, at the next tick. */
  touch(user: string): void {
    const { held } = this.#lease;
    if (held?.user === user) this.#activeMs = Date.now();
  }

  checkHolder(user: string): void {
    chart.checkHolder(user, this.#lease, this.#now);
  }

  /** For a session's own commands, where who has control is the only other question. */
  checkLease(user: string): void {
    chart.checkHolder(user, this.#lease, { ...this.#now, occupant: undefined });
  }

  async acquire(
    call: Call,
    { ttlMs, waitMs }: Args<"bench_acquire">,
  ): Promise<Result<"bench_acquire">> {
    const { caller, author, signal } = call;
    // Not the call's id, which its caller chooses, and so might share with another in the queue.
    const ticket = randomId();
    const { user } = caller;
    await this.tick();
    await this.#request(author, { type: "acquire", ticket, user, ttlMs, waitMs });

    const isOurs = (): boolean => this.#lease.held?.user === user;
    const isQueued = (): boolean => this.#lease.queue.some((claim) => claim.ticket === ticket);
    await this.#bench.log.changed.until(() => isOurs() || !isQueued(), waitMs, signal);
    if (isQueued()) await this.#request(author, { type: "leave", ticket });

    const { held } = this.#lease;
    if (signal.aborted) {
      // Nobody is left to be told, so the bench must not stay with them.
      if (held?.ticket === ticket) await this.end(author, user, "released");
      throw cancelled();
    }
    if (held?.user !== user) throw chart.benchBusy(this.#bench.name, this.holder ?? "Someone else");
    const until = new Date(held.untilMs).toISOString();
    return { bench: this.#bench.name, holder: user, until, ttlMs: held.ttlMs };
  }

  /** Gives whether `user` had the lease. */
  async end(author: Author, user: string, reason: Reason): Promise<boolean> {
    const ended = await this.#request(author, { type: "end", user, reason });
    await this.tick();
    return ended;
  }

  async tick(): Promise<void> {
    const tick = (): chart.LeaseRequest => ({ type: "tick", activeMs: this.#activeMs });
    while (chart.decideLease(tick(), this.#lease, this.#now).length > 0) {
      await this.#request(byBroker, tick());
    }
  }

  /** Gives whether anything changed. */
  async #request(author: Author, request: chart.LeaseRequest): Promise<boolean> {
    let changed = false;
    await this.#bench.change(author, ({ lease }) => {
      const events = chart.decideLease(request, lease, this.#now);
      changed = events.length > 0;
      if (events.some(({ type }) => type === "lease.ended")) this.#activeMs = 0;
      return events;
    });
    return changed;
  }

  get #lease(): chart.Lease {
    return this.#bench.state.lease;
  }

  get #now(): chart.Circumstances {
    return { bench: this.#bench.name, nowMs: Date.now(), occupant: this.#bench.sessions.occupant };
  }
}
