import { Condition } from "../../../protocols/runtime/async.js";
import { log, stored } from "../../../protocols/wire/subjects.js";
import { Deployment, type Part } from "../../rigs/deployment.js";
import { range, round, timeMs, type Benchmark } from "../harness.js";
import { writeLoop } from "../loop.js";
import { LightBenches } from "./light-bench.js";

const BENCHES = 200;
const LIMIT_S = 10;
const TRIES = 3;

const faults = {
  killed: (broker: Part) => broker.kill(),
  "frozen, as when its machine is lost": (broker: Part) => broker.freeze(),
};

/** The brokers take turns: each owns every bench when it fails, and the other then takes them. */
export const takeover: Benchmark = async (report) => {
  const lab = new Deployment({ nodes: 3 });
  let benches: LightBenches;
  try {
    await lab.start();
    const client = await lab.connect("agent");
    benches = new LightBenches(client);
    const program = writeLoop(lab.temp);
    for (const name of range(BENCHES).map((at) => `bench${at}`)) {
      const { token } = await client.call("bench_add", { name });
      await benches.add(name, { url: lab.url, token }, program);
    }
    let [owner, other] = [lab.brokers[0], lab.addBroker()];

    // Heard from the store, since a call would itself make a broker take over.
    const [taken, heard] = [new Set<string>(), new Condition()];
    (await lab.store()).subscribe(stored(log.session("*")), {
      callback(_error, { subject }) {
        taken.add(subject);
        heard.notify();
      },
    });

    for (const [how, fail] of Object.entries(faults)) {
      const seconds: number[] = [];
      while (seconds.length < TRIES) {
        await other.start();
        taken.clear();
        const ms = await timeMs(async () => {
          await fail(owner);
          await heard.until(() => taken.size === BENCHES, 60_000);
          await Promise.all(benches.sessions.map((session) => benches.step(session)));
        });
        seconds.push(ms / 1000);
        await owner.kill();
        [owner, other] = [other, owner];
      }
      report({
        work: `A broker with ${BENCHES} benches is ${how}: until another has stepped every session`,
        measured: `${seconds.map(round).join(", ")} s`,
        target: `within ${LIMIT_S} s`,
        met: Math.max(...seconds) <= LIMIT_S,
      });
    }
  } finally {
    await benches?.close();
    await lab.stop();
  }
};
