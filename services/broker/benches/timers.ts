import type { OwnedBench } from "./owned-bench.js";
import type { BrokerContext } from "../context.js";
import type { Benches } from "./benches.js";
import { byBroker } from "../sessions/session-log.js";

const TICK_MS = 250;
/** A bench with no worker sends nothing that would make a broker take it over. */
const ADOPT_MS = 3_000;

/** Starts the clock of timeouts, expiries and takeovers. Returns the function that stops it. */
export function startTimers(context: BrokerContext, benches: Benches): () => void {
  const { access } = context;
  const ticking = new Set<OwnedBench>();

  async function tickBench(bench: OwnedBench): Promise<void> {
    const { held } = bench.state.lease;
    if (held && !(await access.principalFresh(held.user))) {
      await bench.leases.end(byBroker, held.user, "revoked");
    }
    await bench.tick(Date.now());
  }

  let lastTickMs = Date.now();
  const tick = setInterval(() => {
    const nowMs = Date.now();
    // If we were the ones away, the benches' silence says nothing about their links.
    const wasAway = nowMs - lastTickMs > 8 * TICK_MS || !context.core.isUp;
    lastTickMs = nowMs;
    context.watchers.forget((user, untilMs) => untilMs < nowMs || !access.principal(user));
    for (const bench of benches.owned) {
      if (wasAway) bench.intake.heardMs = nowMs;
      if (wasAway || ticking.has(bench)) continue;
      ticking.add(bench);
      bench.inBackground(tickBench(bench).finally(() => ticking.delete(bench)));
    }
  }, TICK_MS);

  const adopt = setInterval(() => {
    for (const bench of context.core.isUp ? access.benches() : []) {
      benches.owner(bench).catch((err: unknown) => {
        context.logger.warn({ err, bench }, "Could not find a bench's owner");
      });
    }
  }, ADOPT_MS);

  return () => [tick, adopt].forEach(clearInterval);
}
