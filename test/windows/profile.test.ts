// What of the Windows side is plain data, and so needs no Wine.
import { loadBenchConfig } from "../../native-worker/config.js";
import { fromOleDate, toOleDate } from "../../native-worker/addon/variants.js";
import { comPlugin } from "../../native-worker/engines/com/index.js";
import { loadProfile } from "../../native-worker/engines/com/load-profile.js";
import { readTable } from "../../native-worker/engines/com/tables.js";
import { asJson } from "../../native-worker/engines/com/tap.js";
import { windowsPlugin } from "../../native-worker/engines/com/windows-plugin.js";
import { fileOfCommand } from "../../native-worker/windows/registry.js";
import { silentLogger } from "../../protocols/runtime/logger.js";
import { runCli } from "../rigs/cli.js";
import { TempFolder } from "../rigs/temp.js";
import { fixture } from "./rigs/lab-pc.js";

const temp = new TempFolder();
afterAll(() => temp.remove());

test.each([
  [{ version: 2 }, /version/],
  [{ classes: { debugger: "{123}" } }, /classes.debugger: must be a CLSID/],
  [{ lineBase: 2 }, /lineBase/],
  [{ calls: { jump: { member: "Jump" } } }, /calls: .*jump/],
  [{ calls: { stop: { member: true } } }, /calls.stop.member: must be a name or a DISPID/],
  [
    { calls: { launch: { member: 1, arguments: ["$line"] } } },
    /launch.arguments.0: this call can pass \$program/,
  ],
  [
    { calls: { stop: { member: 1, arguments: [{ value: "$id", type: "int16" }] } } },
    /only constants/,
  ],
  [{ events: { output: { member: 1, arguments: ["line"] } } }, /events.output.arguments.0/],
  [
    { formats: { frames: { encoding: "json", fields: { name: "n" } } } },
    /formats.frames.fields.line/,
  ],
  [{ values: { stopReasons: { 1: "nap" } } }, /values.stopReasons.1/],
])("a profile with %j is refused, naming the key", async (fault, message) => {
  const profile = { version: 1, name: "p", classes: { debugger: "A.B" }, ...fault };
  await expect(loadProfile(temp.write("p.json", JSON.stringify(profile)))).rejects.toMatchObject({
    code: "BAD_FILE",
    message: expect.stringMatching(message),
  });
});

test("oscilloscope-v5 holds only what its vendor has published", async () => {
  const { classes, calls, events, formats, lineBase } = await loadProfile("oscilloscope-v5");
  expect({ classes, calls, events, formats, lineBase }).toEqual({
    classes: { debugger: "{176ED004-4A4D-439F-BDEC-5A78CC5BFC7B}" },
    calls: { launch: expect.objectContaining({ member: "ExecuteFile", arguments: [] }) },
    events: {},
    formats: {},
  });
});

test("a bench's profile is found beside its configuration", async () => {
  const file = temp.write("lab/bench.json", '{ "com": { "profile": "ours.json" } }');
  expect((await loadBenchConfig(file)).com.profile).toBe(temp.at("lab/ours.json"));
});

test("scopebus com check says what a profile can do, or lacks", async () => {
  expect(await runCli(["com", "check", fixture("second.json")])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/is complete.*pause, evaluate/),
  });
  expect(await runCli(["com", "check", "oscilloscope-v5"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("lacks: lineBase; calls.launch with $program"),
  });
});

test("COM is offered only on Windows", async () => {
  expect(await comPlugin({} as never)).toEqual({});
  expect((await runCli(["com", "probe", "A.B"])).stderr).toContain(
    "Run this on the Windows machine",
  );
});

test.each([
  [
    { encoding: "text", separator: "=", charset: "windows-1251" },
    Buffer.from([0x75, 0x3d, 0xc2, 13, 10, 0]),
  ],
  [{ encoding: "json", charset: "utf-16le" }, Buffer.from('[["u","В"]]', "utf16le")],
  [{ encoding: "rows" }, ["u", "В"]],
])("a table in %j is read", async (format, payload) => {
  const fields = { name: 0, value: 1 };
  const { rows } = await readTable(payload, { ...format, fields } as never, () => undefined);
  expect(rows).toEqual([{ name: "u", value: "В" }]);
});

test.each([
  [2.25, new Date(1900, 0, 1, 6)],
  [-1.25, new Date(1899, 11, 29, 6)],
  [45351.5, new Date(2024, 1, 29, 12)],
])("the OLE date %d is local time", (days, date) => {
  expect([fromOleDate(days), toOleDate(date)]).toEqual([date, days]);
});

test("the tap loses nothing that JSON cannot hold", () => {
  expect(asJson([2n ** 60n, NaN, new Date(0), null])).toEqual([
    { integer: "1152921504606846976" },
    { number: "NaN" },
    { date: "1970-01-01T00:00:00.000Z" },
    null,
  ]);
});

test.each([
  ['"C:\\A B\\x.exe" /automation', "C:\\A B\\x.exe"],
  ["C:\\A B\\x.dll", "C:\\A B\\x.dll"],
  ["C:\\A B\\X.EXE -Embedding", "C:\\A B\\X.EXE"],
])("the registered command %s runs %s", (command, file) => {
  expect(fileOfCommand(command)).toBe(file);
});

test("a worker with no addon has a com engine that says what it lacks", async () => {
  const { engines } = await windowsPlugin({ logger: silentLogger } as never);
  expect(() => engines[0].create({} as never, () => undefined)).toThrow(/addon did not load/);
});
