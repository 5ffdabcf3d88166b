import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Client } from "../../services/client/index.js";
import { nameFor, put, restartLater } from "../files/rig.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { config, eventually, everything, runSession, withLog } from "./rig.js";

let stack: Stack;
let client: Client;

async function start(args: string[]) {
  stack = await startStack({ config, args });
  client = await stack.connect();
}
afterEach(() => stack.stop());

function file(name: string, bytes: number) {
  const content = randomBytes(bytes / 2).toString("hex");
  const handle = `sha256:${createHash("sha256").update(content).digest("hex")}`;
  return { path: stack.temp.write(name, content), handle };
}

const isStored = async ({ handle }: { handle: string }) =>
  (await client.files.stat(handle)) !== undefined;
const listed = async () => (await client.call("session_list", {})).sessions.map((s) => s.sessionId);
const removals = async () =>
  (await client.call("audit_query", { types: ["retention.session"], full: true })).events;

test("an old session is removed only once audit has copied it", async () => {
  await start(["--no-audit", "--keep-for", "1s"]);
  const [program, own, shared] = [file("a.txt", 10), file("own.csv", 10), file("shared.csv", 10)];
  const first = await runSession(client, program.path, { dataFile: own.path });
  const second = await runSession(client, program.path, { dataFile: shared.path });
  const launch = { program: program.path, engine: "stub", dataFile: shared.path };
  const { sessionId: live } = await client.call("debug_launch", launch);

  await stack.process.waitFor(/The audit service is not running/);
  expect(await listed()).toEqual([live, second, first]);

  await stack.spawn(["serve", "audit", "--port", "0"]).waitFor(/"msg":"ready"/);
  await eventually(async () => (await listed()).length === 1 && !(await isStored(own)));
  expect(await listed()).toEqual([live]);
  expect([await isStored(shared), await isStored(program)]).toEqual([true, true]);
  expect(await withLog(stack, (log) => everything(log, `log.session.${first}`))).toEqual([]);
  await expect(client.call("session_events", { sessionId: first })).rejects.toMatchObject({
    code: "NO_SESSION",
  });
  expect((await client.call("debug_step_over", {})).state).toBe("paused");

  expect(await removals()).toMatchObject([
    { subject: "log.system", sessionId: first, data: { reason: "age" } },
    { sessionId: second },
  ]);
  const kept = await client.call("audit_query", { sessionId: first, types: ["session.ended"] });
  expect(kept.events).toHaveLength(1);
  const verdict = await client.call("audit_verify", {});
  const retired = (await removals()).reduce((sum, { data }: any) => sum + data.events, 0);
  expect(verdict).toMatchObject({ ok: true, retired });

  await withLog(stack, (log) => log.purge(`log.session.${live}`));
  expect((await client.call("audit_verify", {})).fault).toMatchObject({
    subject: `log.session.${live}`,
    seq: 1,
  });
});

test("by size, the oldest go until the store fits", async () => {
  await start(["--keep-size", "1MiB", "--keep-for", "1d"]);
  const program = file("a.txt", 10).path;
  const waves = [1, 2, 3].map((n) => file(`${n}.csv`, 400_000));
  const sessions = [];
  for (const { path } of waves)
    sessions.push(await runSession(client, program, { dataFile: path }));

  await eventually(async () => !(await isStored(waves[0])));
  expect(await removals()).toMatchObject([{ sessionId: sessions[0], data: { reason: "size" } }]);
  expect(await listed()).toEqual([sessions[2], sessions[1]]);
});

test("an upload that nothing names goes once it is old enough", async () => {
  await start(["--keep-for", "90m"]);
  const stray = await client.call("file_put", { name: "stray.csv", content: "1,2" });
  const program = file("a.txt", 10);
  await client.call("debug_launch", { program: program.path, engine: "stub" });

  await restartLater(stack, 120);
  client = await stack.connect();
  await eventually(async () => !(await isStored(stray)));
  const { events } = await client.call("audit_query", { types: ["retention.files"], full: true });
  expect(events[0].data).toEqual({ hashes: [stray.handle] });
});

test("a file that was stored again, or by someone else, outlasts its session by its hour", async () => {
  await start(["--keep-for", "1s"]);
  const bo = await stack.connect({ token: await stack.addUser("bo", "viewer") });
  const [program, again, theirs] = ["a.txt", "again.csv", "theirs.csv"].map((at) => file(at, 10));
  await put(bo, "bo.csv", readFileSync(theirs.path, "utf8"));
  await runSession(client, program.path, { dataFile: theirs.path });
  await client.call("debug_launch", {
    program: program.path,
    engine: "stub",
    dataFile: again.path,
  });
  await client.files.putFile("again.csv", again.path);
  await client.call("debug_continue", {});

  await eventually(async () => !(await isStored(program)));
  expect([await isStored(again), await nameFor(bo, theirs.handle)]).toEqual([true, "bo.csv"]);

  await restartLater(stack, 62);
  client = await stack.connect();
  await eventually(async () => !(await isStored(again)) && !(await isStored(theirs)));
});

test("a named capture outlives the sessions that ran on it", async () => {
  const instruments = { scope: { simulate: "rigol" } };
  stack = await startStack({ config: { ...config, instruments }, args: ["--keep-for", "1s"] });
  client = await stack.connect();
  const program = file("a.txt", 10).path;
  const capture = async (channel: number, name?: string) => {
    const request = { mode: "force", channels: [channel], name } as const;
    const { dataFile } = await client.call("device_capture", request);
    await runSession(client, program, { dataFile });
    return { handle: dataFile };
  };
  const [named, unnamed] = [await capture(1, "kept"), await capture(2)];

  await eventually(async () => !(await isStored(unnamed)));
  expect(await listed()).toEqual([]);
  expect(await isStored(named)).toBe(true);
  expect((await client.call("data_list", {})).waveforms).toMatchObject([{ name: "kept" }]);
});
