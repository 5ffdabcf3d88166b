import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { handleOf } from "../../protocols/wire/file-transfer.js";
import type { Client } from "../../services/client/index.js";
import { SUM } from "../broker/scripts.js";
import { cleanEnv, runCli } from "../rigs/cli.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { TempFolder } from "../rigs/temp.js";
import { forged } from "./forgery.js";

let stack: Stack;
let client: Client;
let sessionId: string;
let file: string;

beforeAll(async () => {
  stack = await startStack();
  client = await stack.connect();
  const program = stack.temp.write("sum.ajs", `${SUM}Host.ReportOut("\\x1b[2Jcleared");\n`);
  const dataFile = stack.temp.write("wave.csv", "t,a\n0,1\n1,2\n2,3\n");
  ({ sessionId } = await client.call("debug_launch", {
    program,
    dataFile,
    stopOnEntry: false,
  }));
  file = stack.temp.at("sum.scopebus");
  expect(await stack.run(["export", sessionId, "sum.scopebus"])).toMatchObject({ code: 0 });
});
afterAll(() => stack.stop());

test("the terminal stepper works on an empty home, from the file alone", async () => {
  const laptop = new TempFolder();
  const options = { env: cleanEnv({ SCOPEBUS_HOME: laptop.at("home") }), cwd: laptop.path };
  const input = [
    "break 4 if i == 3",
    "c",
    "print next",
    "back",
    "",
    "history sum",
    "p next + 1",
    "stack",
    "c",
    "c",
    "output",
    "quit",
    "",
  ].join("\n");
  try {
    const { code, stdout } = await runCli(["replay", file, "--trust"], { ...options, input });
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /sum\.ajs:4 in add \(breakpoint[^]*>\s+4\s+Host.ReportOut[^]* {2}next = 6\n(\(replay\) )?6\n[^]*sum\.ajs:3 in add[^]*sum\.ajs:2 in add/,
    );
    expect(stdout).toMatch(
      /sum\.ajs:9\s+10\n(\(replay\) )?NaN\n[^]*The session ended: exited[^]*sum=10/,
    );
    expect(stdout).not.toContain("\x1b");
    const measured = await runCli(
      [
        "call",
        "data_measure",
        JSON.stringify({ dataFile: await handleOf([Buffer.from("t,a\n0,1\n1,2\n2,3\n")]) }),
      ],
      options,
    );
    expect(JSON.parse(measured.stdout).channels[0].max).toBe(3);
  } finally {
    await runCli(["down"], options);
    laptop.remove();
  }
});

test("an export replaces only a file that is a recording", async () => {
  await client.call("session_export", { sessionId, file });
  const script = stack.temp.write("precious.ajs", "var keep;");
  await expect(client.call("session_export", { sessionId, file: script })).rejects.toMatchObject({
    code: "BAD_FILE",
  });
  expect(readFileSync(script, "utf8")).toBe("var keep;");
});

const repacked = (change: (lines: string[]) => unknown) => (bytes: Buffer) => {
  const lines = gunzipSync(bytes).toString("latin1").split("\n");
  change(lines);
  return gzipSync(Buffer.from(lines.join("\n"), "latin1"));
};
const withHeader = (change: (header: any) => unknown) =>
  repacked((lines) => {
    const header = JSON.parse(lines[0]);
    // Unsigned, or the signature would refuse it before the check that is under test.
    delete header.key;
    delete header.signature;
    change(header);
    lines[0] = JSON.stringify(header);
  });
const NOT_HELD = `sha256:${"0".repeat(64)}`;
/** Members of a gzip stream may follow one another: this is a gigabyte in a megabyte. */
const bomb = () => Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(10_000_000))));

test.each([
  ["empty", () => Buffer.alloc(0), "BAD_FILE", /not a scopebus recording|cut short/],
  ["some other file", () => Buffer.from(SUM), "BAD_FILE", /not a scopebus recording/],
  ["cut short", (bytes) => bytes.subarray(0, bytes.length - 40), "BAD_FILE", /cut short/],
  [
    "corrupt",
    (bytes) => Buffer.from(bytes).fill(7, 600, 620),
    "BAD_FILE",
    /damaged|not a scopebus/,
  ],
  [
    "of a newer version",
    withHeader((header) => (header.version = 2)),
    "VERSION_MISMATCH",
    /version 2/,
  ],
  [
    "edited",
    repacked((lines) => (lines[3] = lines[3].replace('"actor":"local"', '"actor":"alien"'))),
    "BAD_FILE",
    /event 3 was edited/,
  ],
  ["short of an event", repacked((lines) => lines.splice(3, 1)), "BAD_FILE", /event 3 was removed/],
  [
    "reordered",
    repacked((lines) => lines.splice(3, 2, lines[4], lines[3])),
    "BAD_FILE",
    /event 3 was removed or moved/,
  ],
  [
    "with a changed waveform",
    repacked((lines) => (lines[lines.length - 2] = "2,9")),
    "BAD_FILE",
    /wave\.csv/,
  ],
  [
    "far larger than it says",
    (bytes) => Buffer.concat([bytes, bomb()]),
    "BAD_FILE",
    /past its stated size/,
  ],
  [
    "stating more than any session has",
    withHeader((header) =>
      header.files.push(...Array(3).fill({ ...header.files[0], size: 2 ** 31 })),
    ),
    "BAD_FILE",
    /too large/,
  ],
  [
    "using a stored file that it does not hold",
    (bytes) => forged(bytes, ([created]) => (created.data.launch.dataFile.hash = NOT_HELD)),
    "BAD_FILE",
    /lacks the file/,
  ],
  ["nothing but padding", bomb, "BAD_FILE", /not a scopebus recording/],
  [
    "naming a file outside its folder",
    withHeader((header) => (header.files[0].hash = "../../escape")),
    "BAD_FILE",
    /hash/,
  ],
])(
  "a recording that is %s is refused, and opens no replay",
  async (_what, spoil, code, message) => {
    const before = await client.call("debug_current_state", {});
    const spoiled = stack.temp.write("spoiled.scopebus", spoil(readFileSync(file)));
    await expect(client.call("session_replay", { file: spoiled })).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
    expect(await client.call("debug_current_state", {})).toEqual(before);
  },
);

test("none of a refused recording's files reaches the store", async () => {
  const stowaway = Buffer.from("stowaway\n");
  const entry = { hash: await handleOf([stowaway]), name: "stowaway", size: stowaway.length };
  const listed = withHeader((header) => header.files.push(entry))(readFileSync(file));
  const spoiled = stack.temp.write(
    "stow.scopebus",
    Buffer.concat([listed, gzipSync(stowaway), gzipSync("extra")]),
  );
  await expect(client.call("session_replay", { file: spoiled })).rejects.toMatchObject({
    code: "BAD_FILE",
  });
  expect(await client.files.stat(entry.hash)).toBeUndefined();
});
