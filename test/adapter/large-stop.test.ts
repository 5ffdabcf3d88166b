import { startStack } from "../rigs/stack.js";
import { scripted } from "./rig.js";

test("a stop whose frames have 100 KB names works like any other", async () => {
  const stack = await startStack({ config: { adapters: { wordy: scripted("wordy") } } });
  try {
    const client = await stack.connect();
    const program = stack.temp.write("main.txt", "");
    const stop = await client.call("debug_launch", { engine: "wordy", program, stopOnEntry: true });
    expect(stop).toMatchObject({ state: "paused", reason: "entry" });
    expect(stop.frames?.[0].source).toMatch(/… \(100000 characters\)$/);
    expect((await client.call("debug_step_over", {})).frames?.[0].line).toBe(2);
    expect((await client.call("debug_continue", {})).state).toBe("terminated");
  } finally {
    await stack.stop();
  }
});
