// The broker's part in a search (device_capture with `until`): it runs under its user's lease.
import type { DataOf } from "../../../protocols/events/envelope.js";
import type { BenchReport } from "../../../protocols/events/bench.js";
import { SEARCH_TICKET } from "../../../statecharts/index.js";
import type { Call } from "../calls/call.js";
import type { BrokerContext } from "../context.js";
import { byBroker } from "../sessions/session-log.js";
import type { BenchWriter } from "./bench-log.js";
import type { Leases } from "./leases.js";

/** Long, since each renewal is logged. The lease is given back as soon as the search ends. */
const LEASE_MS = 3_600_000;

export class Searches {
  readonly #context: BrokerContext;
  readonly #bench: BenchWriter & { leases: Leases };
  /** Calls that have been given the lease, and may not yet be in the log. */
  #starting = 0;

  constructor(context: BrokerContext, bench: BenchWriter & { leases: Leases }) {
    this.#context = context;
    this.#bench = bench;
  }

  /** Runs a call that starts a search. A caller who has no lease is lent one. */
  async underLease<T>(call: Call, run: () => Promise<T>): Promise<T> {
    this.#starting++;
    try {
      await this.#bench.leases.lend(call, SEARCH_TICKET, LEASE_MS);
      return await run();
    } finally {
      this.#starting--;
      // The next tick would do the same, so a failure here need not hide the call's outcome.
      await this.follow().catch(() => undefined);
    }
  }

  /** Keeps the lease of a search alive, and cancels a search whose user has lost the lease. */
  async follow(): Promise<void> {
    const { name, state, leases } = this.#bench;
    const { searches, pending, lease, isLeaseLent, linkUp, boots } = state;
    const live = Object.entries(searches).filter(([id, { started }]) => started || id in pending);
    for (const [id, { user }] of live) {
      if (lease.held?.user === user) leases.touch(user);
      else if (linkUp && boots[0])
        this.#context.dispatcher.cancel({ bench: name, boot: boots[0] }, id, { outlasting: true });
    }
    if (lease.held && isLeaseLent && live.length === 0 && this.#starting === 0)
      await leases.end(byBroker, lease.held.user, "released");
  }

  /** A hit comes out of its user's share, as any capture does. */
  async handOver({ commandId, dataFile }: DataOf<BenchReport, "search.ended">): Promise<void> {
    const { name, state } = this.#bench;
    const user = state.searches[commandId]?.user;
    if (user && dataFile) await this.#context.store.handOver(name, user, dataFile);
  }
}
