import type { Client } from "../../services/client/index.js";
import { COUNTER } from "../broker/scripts.js";
import { Deployment, type Part } from "../rigs/deployment.js";
import { allEvents, eventIn, localsOf, ofType } from "../rigs/sessions.js";

const idOf = ({ process }: Part) => /"broker":"(\w+)"/.exec(process.stderr)[1];

describe("two brokers on three nodes", () => {
  const lab = new Deployment({ nodes: 3, brokers: 2 });
  let client: Client;
  let sessionId: string;
  let steps = 0;

  beforeAll(async () => {
    await lab.start();
    await lab.worker().start();
    client = await lab.connect("agent");
    ({ sessionId } = await client.call("debug_launch", {
      program: lab.temp.write("counter.ajs", COUNTER),
    }));
    await client.call("debug_step_over", {});
  }, 240_000);
  afterAll(() => lab.stop());

  async function expectSteps(count: number) {
    for (let left = count; left > 0; left--) {
      expect(localsOf(await client.call("debug_step_over", {})).n).toBe(String(++steps));
    }
  }

  async function ownerAndOther() {
    const { events } = await client.call("bench_events", { types: ["broker.changed"] });
    const { broker } = events.at(-1).data as any;
    return lab.brokers.toSorted((a, b) => Number(idOf(b) === broker) - Number(idOf(a) === broker));
  }

  /** Told by the store, since any call might itself be what makes a broker take over. */
  async function takeoverAfter(fault: () => unknown) {
    const announced = (await lab.store()).subscribe(`log.session.${sessionId}`);
    await client.call("whoami", {});
    await fault();
    for await (const message of announced)
      if (message.json<any>().type === "broker.changed") return;
  }

  /** NATS drops a broker's three connections one by one, and until the last it may pass it calls. */
  async function freezeUntilDropped(broker: Part) {
    const system = await lab.account("sys");
    const disconnects = system.subscribe("$SYS.ACCOUNT.*.DISCONNECT");
    await system.flush();
    broker.freeze();
    let dropped = 0;
    for await (const message of disconnects)
      if (message.json<any>().reason === "Stale Connection" && ++dropped === 3) return;
  }

  test("whichever broker a call reaches, it is served by the bench's one owner", async () => {
    await expectSteps(12);
    for (let asked = 0; asked < 6; asked++) {
      expect((await client.call("session_list", {})).sessions).toMatchObject([
        { sessionId, state: "paused" },
      ]);
      expect((await client.call("bench_list", {})).benches).toMatchObject([
        { name: "local", online: true },
      ]);
    }
    expect(await allEvents(client, sessionId, ["broker.changed"])).toEqual([]);
  });

  test("a paused session goes on under the other broker when its owner dies", async () => {
    const [owner] = await ownerAndOther();
    await takeoverAfter(() => owner.kill());
    await expectSteps(3);
    await owner.start();
    await expectSteps(6);
  });

  test("a frozen owner loses its bench for good", async () => {
    const [owner, other] = await ownerAndOther();
    await takeoverAfter(() => freezeUntilDropped(owner));
    await expectSteps(3);
    owner.thaw();
    await owner.process.waitFor(/has passed to another broker/);
    await expectSteps(12);
    expect((await ownerAndOther())[0]).toBe(other);
  });

  test("a watcher misses nothing across it all", async () => {
    const seen = [];
    const watch = await client.watchSession(sessionId, {
      after: 0,
      onEvent: ({ seq }) => seen.push(seq),
    });
    const [owner] = await ownerAndOther();
    await takeoverAfter(() => owner.kill());
    await client.call("debug_continue", {});
    const { seq } = await eventIn(client, { sessionId }, ofType("session.ended"));
    await watch.sync();
    watch.stop();
    expect(seen.slice(0, seq)).toEqual(Array.from({ length: seq }, (_, at) => at + 1));
  });
});
