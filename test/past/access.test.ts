// Who may have a script run again, where, and what a re-run must not show.
import { readFileSync, writeFileSync } from "node:fs";
import { packageRoot } from "../../protocols/runtime/installation.js";
import type { Client } from "../../services/client/index.js";
import { forged } from "../replay/forgery.js";
import { allEvents, lineOf, localsOf } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { FORM, GAIN } from "./scripts.js";

let stack: Stack;
let owner: Client;
let sessionId: string;
let file: string;
let point: number;

beforeAll(async () => {
  stack = await startStack();
  owner = await stack.connect();
  const source = stack.temp.write("gain.ajs", GAIN);
  ({ sessionId, point } = await owner.call("debug_launch", {
    program: source,
    breakpoints: [{ source, lines: [6] }],
  }));
  await owner.call("debug_continue", {});
  ({ file } = await owner.call("session_export", { file: stack.temp.at("gain.scopebus") }));
});
afterAll(() => stack.stop());

async function expectOnlyRecordedStops(client: Client, of: object, code: string, why: RegExp) {
  const first = await client.call("session_replay", of);
  expect(first).toMatchObject({ point, warnings: [expect.stringMatching(why)] });
  await expect(client.call("debug_evaluate", { expression: "gain + 1" })).rejects.toMatchObject({
    code: "NOT_RECORDED",
    message: expect.stringMatching(why),
  });
  await expect(client.call("debug_last_write", { expression: "gain" })).rejects.toMatchObject({
    code,
  });
  await expect(client.call("debug_coverage", {})).rejects.toMatchObject({ code });
  expect((await client.call("debug_step_into", {})).state).toBe("terminated");
  expect(lineOf(await client.call("replay_seek", { point }))).toBe(6);
}

test("a viewer keeps the replay of recorded stops", async () => {
  const viewer = await stack.connect({ token: await stack.addUser("vi", "viewer") });
  await expectOnlyRecordedStops(viewer, { sessionId }, "FORBIDDEN", /role operator/);
});

test("so does an operator who may run code on no bench", async () => {
  const client = await stack.connect({
    token: await stack.addUser("op", "operator", { benches: undefined }),
  });
  await expectOnlyRecordedStops(client, { sessionId }, "FORBIDDEN", /may not run code/);
});

test("a file's script runs only when it is trusted", async () => {
  await expectOnlyRecordedStops(owner, { file }, "FORBIDDEN", /not run unasked/);
  await expect(owner.call("session_fork", {})).rejects.toMatchObject({ code: "FORBIDDEN" });
  await owner.call("session_replay", { file, trust: true });
  expect((await owner.call("debug_evaluate", { expression: "gain + 1" })).result).toBe("1001");
  const { stdout } = await stack.run(["audit", "--type", "past.asked"]);
  expect(stdout).toContain("gain + 1");
});

test("a re-run passes over a bench that another user holds, and does not show its files to the next", async () => {
  const holder = await stack.connect({ token: await stack.addUser("ho", "operator") });
  await holder.call("bench_acquire", { bench: "local" });
  await expectOnlyRecordedStops(owner, { sessionId }, "BENCH_BUSY", /ho has the bench/);

  const worker = await stack.startWorker("spare");
  await owner.call("session_replay", { sessionId });
  expect(lineOf(await owner.call("debug_step_back", {}))).toBe(5);
  const [created] = await allEvents(owner, sessionId, ["session.created"]);
  const stranger = await stack.connect({
    token: await stack.addUser("st", "viewer", { benches: ["spare"] }),
  });
  await expect(stranger.files.info(created.data.launch.bundle.script.hash)).rejects.toMatchObject({
    code: "BAD_FILE",
  });

  await worker.stop();
  await holder.call("bench_release", { bench: "local" });
  expect(lineOf(await owner.call("debug_step_back", {}))).toBe(4);
});

test("a recording that its script does not repeat gives DIVERGED", async () => {
  const altered = stack.temp.at("altered.scopebus");
  const change = (events) =>
    void (events.find(({ type }) => type === "output").data.entries[0].text = "other\n");
  writeFileSync(altered, forged(readFileSync(file), change));
  await owner.call("session_replay", { file: altered, trust: true });
  await expect(owner.call("replay_seek", { point: point + 1 })).rejects.toMatchObject({
    code: "DIVERGED",
    message: expect.stringContaining("gain.ajs:21"),
  });
});

test("a re-run masks the secrets that it shows", async () => {
  const script =
    'function f() {\n  var password = "hunter" + "-two";\n  Host.ReportOut("done");\n}\nf();\n';
  const source = stack.temp.write("secret.ajs", script);
  await owner.call("debug_launch", { program: source, bench: "local", stopOnEntry: false });
  const stop = await owner.call("replay_seek", { output: "done" });
  expect(localsOf(stop).password).toBe("[masked]");
  const answers = [
    await owner.call("debug_evaluate", { expression: "password" }),
    await owner.call("debug_trace", { source, line: 3, expressions: ["password"] }),
    await owner.call("session_history", { variable: "password" }),
    await owner.call("debug_last_write", { expression: "password" }),
  ];
  for (const answer of answers.map((each) => JSON.stringify(each))) {
    expect(answer).toContain("[masked]");
    expect(answer).not.toContain("hunter-two");
  }
});

test("a typed password stays out of the log, so its run is not run again", async () => {
  const program = stack.temp.write("login.ajs", FORM.replaceAll("LABEL", "Password"));
  const { modals, sessionId } = await owner.call("debug_launch", {
    program,
    bench: "local",
    stopOnEntry: false,
  });
  const [{ hwnd, controls }] = modals;
  const { controlId } = controls.find(({ className }) => className === "Edit");
  await owner.call("ui_modal_fill", { hwnd, controlId, text: "hunter-two" });
  await owner.call("ui_modal_dismiss", { hwnd, mode: "ok" });
  await owner.call("debug_wait_for_paused", {});
  expect(JSON.stringify(await allEvents(owner, sessionId))).not.toContain("hunter-two");
  await expect(owner.call("replay_seek", { output: "length" })).rejects.toMatchObject({
    code: "NOT_RECORDED",
    message: expect.stringContaining("masked"),
  });
});

test("a recording of format 1 has no points, and a fork starts it afresh", async () => {
  await owner.call("session_replay", {
    file: `${packageRoot}/test/fixtures/format-1/session.scopebus`,
    trust: true,
  });
  await expect(owner.call("replay_seek", { point: 5 })).rejects.toMatchObject({
    code: "NOT_RECORDED",
  });
  expect(await owner.call("session_fork", { point: 5 })).toMatchObject({
    state: "paused",
    point: 1,
    warnings: [expect.stringContaining("afresh")],
  });
  expect((await owner.call("session_describe", {})).dataFile).toBeDefined();
});
