import fc from "fast-check";
import { evolveSession, isLegal, newSession, stateOf } from "../../statecharts/index.js";
import { action, outcomeOf } from "../rigs/random-session.js";
import { allEvents, allOutput } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { SUM } from "./scripts.js";

let stack: Stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

const anyAction = fc.oneof(
  { weight: 8, arbitrary: action },
  { weight: 2, arbitrary: fc.boolean().map((control) => ["session_attach", { control }]) },
  {
    weight: 1,
    arbitrary: fc.constantFrom(
      ["session_detach", {}],
      ["debug_evaluate", { expression: "sum = 99" }],
      ["debug_pause", {}],
    ),
  },
);

async function liveState(client, sessionId) {
  const { lastSeq, ...described } = await client.call("session_describe", { sessionId });
  return {
    described,
    stop: await client.call("debug_current_state", { sessionId }),
    output: await allOutput(client, sessionId),
  };
}

test("the fold of any session's log is its live state, here and in a restarted broker", async () => {
  await stack.startWorker("apart");
  const program = stack.temp.write("sum.ajs", SUM);
  const clients = [await stack.connect(), await stack.connect()];
  const seen = new Map();

  const property = fc.asyncProperty(
    fc.array(fc.tuple(fc.nat(1), anyAction), { minLength: 5, maxLength: 25 }),
    async (actions) => {
      const { sessionId } = await clients[0].call("debug_launch", { program, bench: "apart" });
      for (const [who, [name, args]] of actions) {
        const source = name === "debug_set_breakpoints" ? { source: program } : {};
        await outcomeOf(clients[who].callByName(name, { sessionId, ...source, ...args }));
      }
      const live = await liveState(clients[0], sessionId);
      seen.set(sessionId, live);

      let folded = newSession;
      for (const event of await allEvents(clients[0], sessionId)) {
        expect([event.type, isLegal(folded, event)]).toEqual([event.type, true]);
        folded = evolveSession(folded, event);
      }
      const { controller, breakpoints, stop, pending } = folded.context;
      expect(stateOf(folded)).toBe(live.stop.state);
      expect(pending).toEqual({});
      expect(breakpoints.map(({ owner, spec }) => ({ owner, spec }))).toEqual(
        live.described.breakpoints.map(({ owner, spec }) => ({ owner, spec })),
      );
      if (live.stop.state !== "paused") return;
      expect(controller).toBe(live.described.controller);
      expect(stop).toMatchObject({ frames: live.stop.frames, locals: live.stop.locals });
    },
  );
  await fc.assert(property, { seed: 20261225, numRuns: 12, endOnFailure: true });

  await stack.kill();
  await stack.restart();
  const client = await stack.connect();
  for (const [sessionId, live] of seen) expect(await liveState(client, sessionId)).toEqual(live);
}, 120_000);
