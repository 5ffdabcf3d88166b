import { BROKER_ACTOR } from "../../../protocols/ids.js";
import { log as subjects } from "../../../protocols/wire/subjects.js";
import type { BrokerContext } from "../context.js";
import type { Peers } from "../calls/peers.js";
import { BenchLog } from "./bench-log.js";
import { notOurs, OwnedBench } from "./owned-bench.js";

/** Runs `make` once for each key at a time; a failure is not remembered. */
export function shared<K, T>(
  running: Pick<Map<K, Promise<T>>, "get" | "delete"> & { set(key: K, made: Promise<T>): unknown },
  key: K,
  make: () => Promise<T>,
): Promise<T> {
  const known = running.get(key);
  if (known) return known;
  const made = make();
  running.set(key, made);
  made.catch(() => running.delete(key));
  return made;
}

/** Every bench, and which broker owns it. A bench whose owner is gone is taken by the next to ask. */
export class Benches {
  readonly #context: BrokerContext;
  readonly #peers: Peers;
  readonly #logs = new Map<string, Promise<BenchLog>>();
  readonly #owned = new Map<string, OwnedBench>();
  readonly #finding = new Map<string, Promise<OwnedBench | string>>();

  constructor(context: BrokerContext, peers: Peers) {
    this.#context = context;
    this.#peers = peers;
    // While we were cut off, others may have taken our benches.
    context.core.onLink((up) => {
      if (up) for (const bench of this.owned) bench.inBackground(bench.log.journal.refresh());
    });
  }

  get owned(): OwnedBench[] {
    return [...this.#owned.values()].filter(({ isOurs }) => isOurs);
  }

  ours(name: string): OwnedBench | undefined {
    const bench = this.#owned.get(name);
    return bench?.isOurs ? bench : undefined;
  }

  /** For a handler, which runs only on the owner of its call's bench. */
  require(name: string | undefined): OwnedBench {
    const bench = this.ours(name ?? "");
    if (!bench) throw notOurs(name ?? "");
    return bench;
  }

  log(name: string): Promise<BenchLog> {
    return shared(this.#logs, name, () => BenchLog.open(this.#context, name));
  }

  async hasLog(name: string): Promise<boolean> {
    return name !== "" && (await this.#context.log.last(subjects.bench(name))) !== undefined;
  }

  /** The bench, if it is or has now become ours; else the id of the broker that owns it. */
  async owner(name: string): Promise<OwnedBench | string> {
    const ours = this.ours(name);
    if (ours) return ours;
    try {
      return await shared(this.#finding, name, () => this.#findOwner(name));
    } finally {
      this.#finding.delete(name);
    }
  }

  async #findOwner(name: string): Promise<OwnedBench | string> {
    const log = await this.log(name);
    const { id } = this.#context;
    this.#owned.delete(name);
    while (log.state.broker !== id) {
      const former = log.state.broker;
      if (former !== null && (await this.#peers.isAlive(former))) return former;
      await log.journal.change(({ broker }) =>
        broker === former
          ? [{ type: "broker.changed", data: { broker: id }, actor: BROKER_ACTOR }]
          : [],
      );
    }
    const bench = new OwnedBench(this.#context, log);
    await bench.sessions.adopt();
    this.#owned.set(name, bench);
    return bench;
  }
}
