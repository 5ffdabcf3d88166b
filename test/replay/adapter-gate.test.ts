import type { Client } from "../../services/client/index.js";
import { debugpy, needsDebugpy } from "../adapter/rig.js";
import { describeWith } from "../rigs/needs.js";
import { startStack, type Stack } from "../rigs/stack.js";

describeWith(needsDebugpy, "on an adapter", () => {
  let stack: Stack;
  let client: Client;

  beforeAll(async () => {
    stack = await startStack({ config: { adapters: { python: { ...debugpy, uploads: true } } } });
    client = await stack.connect();
  });
  afterAll(() => stack?.stop());

  test("in Python, check can show only that two runs differ", async () => {
    const program = stack.temp.write("gate.py", 'print("PASS")\n');
    const launch = { program, engine: "python", stopOnEntry: false };
    const { sessionId } = await client.call("debug_launch", launch);
    const check = () => stack.run(["check", sessionId, "--program", program]);
    expect(await check()).toMatchObject({ code: 2, stderr: expect.stringContaining("previews") });
    stack.temp.write("gate.py", 'print("FAIL")\n');
    expect(await check()).toMatchObject({ code: 1, stdout: expect.stringContaining("FAIL") });
  });

  test("check does not give an adapter the mask in place of a secret", async () => {
    const program = stack.temp.write("secret.py", "pass\n");
    const adapterArguments = { env: { API_KEY: "hunter-one" } };
    const launch = { program, engine: "python", stopOnEntry: false, adapterArguments };
    const { sessionId } = await client.call("debug_launch", launch);
    expect(await stack.run(["check", sessionId, "--program", program])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("a secret in the launch's adapterArguments was masked"),
    });
  });
});
