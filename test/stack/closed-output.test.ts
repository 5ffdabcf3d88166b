// Commands whose standard output fails, as in `scopebus doctor | head`.
import { Process, cleanEnv, cliPath } from "../rigs/cli.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let waveform: string;
beforeAll(async () => {
  stack = await startStack();
  waveform = stack.temp.write("wave.csv", "time (s),volts\n0,1\n1,2\n");
});
afterAll(() => stack.stop());

const commands = {
  doctor: () => ["doctor"],
  help: () => ["--help"],
  call: () => ["call", "whoami"],
  audit: () => ["audit"],
  csv: () => ["csv", waveform],
};

function withoutReader(args: string[], streams: ("stdout" | "stderr")[] = ["stdout"]) {
  const command = stack.spawn(args);
  for (const name of streams) command.child[name].destroy();
  return command.finish();
}

test.each(Object.entries(commands))("%s ends quietly when its reader has left", async (_, args) => {
  expect(await withoutReader(args())).toMatchObject({ code: 0, stderr: "" });
});

test("a command whose readers have left keeps its exit code", async () => {
  const args = ["audit", "verify", "no-such-recording"];
  expect(await withoutReader(args, ["stdout", "stderr"])).toMatchObject({ code: 2 });
});

const onLinux = process.platform === "linux" ? test : test.skip;

onLinux.each(["doctor", "csv"])("%s fails when its output's disk is full", async (name) => {
  const line = ['"$@" >/dev/full', "sh", process.execPath, cliPath, ...commands[name]()];
  const env = cleanEnv({ SCOPEBUS_HOME: stack.home });
  expect(await new Process("sh", ["-c", ...line], { env }).finish()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^scopebus: Cannot write standard output: ENOSPC.*\n.+\n$/),
  });
});
