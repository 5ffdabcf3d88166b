import { everything, withLog } from "../audit/rig.js";
import { allOutput, eventIn, ofType } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { COUNTER, printed, printing } from "./scripts.js";

let stack: Stack;
const args = ["--max-store", "100KiB"];
beforeAll(async () => void (stack = await startStack({ args })));
afterAll(() => stack.stop());

test("a full store loses nothing", async () => {
  await stack.startWorker("apart");
  await stack.addUser("leaver", "viewer");
  const client = await stack.connect();
  const launch = (name: string, script: string) =>
    client.call("debug_launch", { bench: "apart", program: stack.temp.write(name, script) });
  const { sessionId } = await launch("printer.ajs", printing(20_000));
  await launch("counter.ajs", COUNTER);
  await client.call("debug_continue", { sessionId, timeoutMs: 0 });

  // Each refusal is logged, so these use up whatever room the output has left.
  let refusal;
  for (let tries = 0; tries < 1000 && refusal?.code !== "STORE_UNAVAILABLE"; tries++) {
    refusal = await client.call("debug_custom_request", { command: "any" }).catch((error) => error);
  }
  expect(refusal).toMatchObject({
    code: "STORE_UNAVAILABLE",
    remedy: expect.stringContaining("--max-store"),
  });
  await expect(client.call("debug_step_over", {})).rejects.toMatchObject({
    code: "STORE_UNAVAILABLE",
  });
  expect((await client.call("debug_current_state", {})).state).toBe("paused");
  await client.call("user_revoke", { name: "leaver" });
  const positions = (await withLog(stack, everything)).map(({ position }) => position);
  expect(positions).toEqual(positions.map((_, at) => at + 1));

  await stack.restart();
  const reader = await stack.connect();
  expect((await reader.call("session_describe", { sessionId })).program).toMatch(/printer/);

  args[1] = "1GiB";
  await stack.restart();
  const later = await stack.connect();
  await eventIn(
    later,
    { sessionId },
    (event) => ofType("stopped")(event) && event.data.reason !== "entry",
  );
  expect(await allOutput(later, sessionId)).toBe(printed(20_000));
});
