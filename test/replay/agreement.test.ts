import fc from "fast-check";
import { dirname } from "node:path";
import { debugpy, fixture, needsDebugpy } from "../adapter/rig.js";
import { SUM } from "../broker/scripts.js";
import { describeWith } from "../rigs/needs.js";
import { action, outcomeOf } from "../rigs/random-session.js";
import { allEvents } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { expectReplayToAgree, readEverything } from "./readings.js";

const samples = fixture("samples.py");
let stack: Stack;
beforeAll(async () => {
  stack = await startStack({
    config: { adapters: { python: debugpy } },
    roots: [dirname(samples)],
  });
});
afterAll(() => stack.stop());

test("in random sessions, every reading tool gives in replay what it gave live, both ways", async () => {
  const client = await stack.connect();
  // A viewer's steps go from one recorded stop to the next.
  const viewer = await stack.connect({ token: await stack.addUser("vi", "viewer") });
  const program = stack.temp.write("sum.ajs", SUM);
  const expressions = ["i * 2", "parts.list", "missing"];

  const property = fc.asyncProperty(
    fc.array(action, { minLength: 8, maxLength: 16 }),
    async (actions) => {
      const { sessionId } = await client.call("debug_launch", { program });
      const live = [await readEverything(client, sessionId, expressions)];
      for (const [name, args] of actions) {
        const source = name === "debug_set_breakpoints" ? { source: program } : {};
        const { state } = await outcomeOf(
          client.callByName(name, { sessionId, ...source, ...args }),
        );
        if (state) live.push(await readEverything(client, sessionId, expressions));
        if (state === "terminated") break;
      }
      const logged = (await allEvents(client, sessionId)).length;
      await expectReplayToAgree(viewer, { sessionId }, live, expressions);
      // Nothing was asked of the bench, though the session may still be live.
      expect(await allEvents(client, sessionId)).toHaveLength(logged);
      await client.call("debug_disconnect", { sessionId });
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 6, endOnFailure: true });
}, 120_000);

describeWith(needsDebugpy, "a debugpy session", () => {
  test("gives in replay, from a file, what it gave live", async () => {
    const client = await stack.connect();
    const breakpoints = [{ source: samples, lines: [14] }];
    const { sessionId } = await client.call("debug_launch", {
      program: samples,
      engine: "python",
      breakpoints,
    });
    const expressions = ["len(samples)"];
    const live = [await readEverything(client, sessionId, expressions)];
    for (const move of [
      "debug_step_into",
      "debug_step_over",
      "debug_step_over",
      "debug_continue",
    ] as const) {
      await expect(client.call("debug_step_back", {})).rejects.toMatchObject({
        code: "UNSUPPORTED",
      });
      await client.call(move, {});
      live.push(await readEverything(client, sessionId, expressions));
    }
    const { file } = await client.call("session_export", {
      sessionId,
      file: stack.temp.at("python.scopebus"),
    });
    await expectReplayToAgree(client, { file }, live, expressions);
  });
});
