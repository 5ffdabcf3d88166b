import { BrokerError } from "../../../../protocols/errors.js";
import type { OwnedBench } from "../owned-bench.js";
import type { Peers } from "../../calls/peers.js";
import type { Access } from "../../identity/index.js";
import type { Benches } from "../benches.js";

/** What it takes to find the broker of every bench. */
export interface BenchOwners {
  access: Access;
  benches: Benches;
  peers: Peers;
}

type ByBench<T> = [bench: string, items: T[]][];

/** Makes a function that gathers `read` of every bench, from whichever brokers own them. */
export function askEveryOwner<T>(
  { access, benches, peers }: BenchOwners,
  topic: string,
  read: (bench: OwnedBench) => T[],
): (timeoutMs: number) => Promise<T[]> {
  const readOurs = (): ByBench<T> => benches.owned.map((bench) => [bench.name, read(bench)]);
  peers.answer(topic, readOurs);

  async function gather(timeoutMs: number): Promise<Map<string, T[]>> {
    const owners = await Promise.all(access.benches().map((name) => benches.owner(name)));
    const others = new Set(owners.filter((owner) => typeof owner === "string"));
    const theirs = await Promise.all(
      [...others].map((broker) => peers.ask(broker, topic, null, timeoutMs).catch(unanswered)),
    );
    return new Map([readOurs(), ...(theirs as ByBench<T>[])].flat());
  }

  return async (timeoutMs) => {
    let found = await gather(timeoutMs);
    // A bench may have left a broker that was frozen, and is alive again, without our hearing of it.
    const moved = access.benches().filter((name) => !found.has(name));
    if (moved.length > 0) {
      await Promise.all(moved.map(async (name) => (await benches.log(name)).journal.refresh()));
      found = await gather(timeoutMs);
    }
    return [...found.values()].flat();
  };
}

function unanswered(cause: unknown): never {
  throw new BrokerError("BROKER_UNAVAILABLE", "One of the brokers did not answer.", {
    remedy: "Another takes its benches within seconds. Try again.",
    cause,
  });
}
