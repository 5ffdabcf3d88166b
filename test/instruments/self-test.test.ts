// `scopebus instrument test`, and its transcripts played back to the drivers.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { dialectNames } from "../../native-worker/instruments/vendors/index.js";
import { concealer } from "../../native-worker/instruments/self-test/transcript.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { simulate } from "./bench.js";
import { play, readTranscript } from "./player.js";

const FOLDER = join(packageRoot, "test/instruments/transcripts");
const contributed = readdirSync(FOLDER).filter((name) => name.endsWith(".jsonl"));

let stack: Stack;
let client;
let remote;
let players = 0;

beforeAll(async () => {
  remote = await simulate("keysight", undefined, "vxi11");
  const instruments = {
    ...Object.fromEntries(dialectNames.map((simulate) => [simulate, { simulate }])),
    keysight: { address: remote.address },
    unplugged: { simulate: "keysight", signals: ["sine,frequencyHz=2500,highV=3"] },
    watched: { simulate: "rigol", readOnly: true },
  };
  stack = await startStack({ config: { instruments } });
  client = await stack.connect();
});
afterAll(async () => {
  await stack?.stop();
  await remote?.process.stop();
});

const settingsOf = async (instrument) =>
  (await client.call("device_status", { bench: "local", instrument })).settings;
const runTest = (name: string) => stack.run(["instrument", "test", name, "--bench", "local"]);
const savedBy = (name: string) => stack.temp.at(`${name}.transcript.jsonl`);

async function replay(transcript: ReturnType<typeof readTranscript>) {
  const { dialect, channel } = transcript.heading;
  const { address, unexpected, close } = await play(transcript);
  const bench = `player-${players++}`;
  const config = { instruments: { scope: { address, dialect, replyTimeoutMs: 2000 } } };
  const worker = await stack.startWorker(bench, { config });
  const { checks } = await client.call("device_test", { bench, channel });
  await worker.stop();
  close();
  return { checks, unexpected };
}

const passed = (checks) => checks.filter(({ outcome }) => outcome === "passed");

describe.each(dialectNames)("on a %s simulator", (name) => {
  test("every check passes or is skipped, and the settings are put back", async () => {
    await client.call("device_configure", {
      ...{ bench: "local", instrument: name, secondsPerDiv: 0.02, delayS: 0.001 },
      channels: [{ channel: 1, voltsPerDiv: 0.2, offsetV: 0.3, coupling: "ac" }],
      trigger: { channel: 2, slope: "falling", levelV: 0.5, sweep: "normal" },
    });
    const before = await settingsOf(name);
    const { code, stdout } = await runTest(name);
    expect(stdout).not.toMatch(/^failed/m);
    expect(stdout).toMatch(/^passed +forced capture of the calibration signal +3\.\d+ V.* 1 kHz/m);
    expect(stdout).toMatch(/2\d passed, 0 failed/);
    expect(code).toBe(0);
    expect(await settingsOf(name)).toEqual(before);
  });

  test("its transcript, played to the driver, gives the same results", async () => {
    const transcript = readTranscript(savedBy(name));
    expect(await replay(transcript)).toEqual({ checks: transcript.heading.checks, unexpected: [] });
  });
});

test("a transcript has no serial number, no address and no pixels", () => {
  const { exchanges } = readTranscript(savedBy("keysight"));
  const replies = exchanges.map(({ reply }) => reply.toString("latin1"));
  const all = [readFileSync(savedBy("keysight"), "latin1"), ...replies].join();
  expect(all).toContain(",XXXXXXXXX,");
  expect(all).not.toMatch(/SIMULATED|127\.0\.0\.1/);
  expect(replies.find((reply) => reply.includes("IDAT"))).toMatch(/IDAT\0{1000}/);
});

test.each(["scope.lab:5025", "vxi11://scope.lab", "TCPIP0::scope.lab::inst0::INSTR"])(
  "the address %s is hidden in a failure's message",
  (address) => {
    const conceal = concealer("ACME,Z1,SN12345,1.0", address);
    const message = `SN12345 at ${address}: scope.lab, connect ECONNREFUSED 10.1.2.3:5025`;
    expect(conceal(message)).not.toMatch(/SN12345|scope\.lab|10\.1/);
  },
);

test("a played transcript fails a driver that reads it otherwise", async () => {
  const transcript = readTranscript(savedBy("keysight"));
  for (const exchange of transcript.exchanges.filter(({ command }) => command === ":WAV:PRE?")) {
    const fields = exchange.reply.toString().split(",");
    if (fields.length > 7) fields[7] = String(10 * Number(fields[7]));
    exchange.reply = Buffer.from(fields.join(","));
  }
  expect((await replay(transcript)).checks).toContainEqual(
    expect.objectContaining({ name: expect.stringContaining("calibration"), outcome: "failed" }),
  );
});

test("a probe that is not on the calibration signal fails, and says so", async () => {
  const { code, stdout } = await runTest("unplugged");
  expect(stdout).toMatch(/^failed .*2\.5 kHz\. Is channel 1's probe on the calibration/m);
  expect(code).toBe(1);
});

test("a read-only scope is not tested", async () => {
  expect((await runTest("watched")).stderr).toContain("read-only");
});

for (const name of contributed) {
  test(`the driver still passes what it passed in ${name}`, async () => {
    const transcript = readTranscript(join(FOLDER, name));
    const { checks } = await replay(transcript);
    expect(checks).toEqual(expect.arrayContaining(passed(transcript.heading.checks)));
  });
}
