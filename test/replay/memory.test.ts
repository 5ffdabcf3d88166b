import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { MiB } from "../../protocols/limits.js";
import type { Client } from "../../services/client/index.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { forged } from "./forgery.js";

const battery = readFileSync(`${packageRoot}/test/fixtures/format-1/session.scopebus`);

let stack: Stack;
let viewer: Client;

beforeAll(async () => {
  stack = await startStack();
  viewer = await stack.connect({ token: await stack.addUser("vi", "viewer") });
});
afterAll(() => stack.stop());

/** Copies that differ only in the empty gzip members at their ends. */
const copiesOf = (name: string, recording: Buffer, count: number) =>
  Array.from({ length: count }, (_, at) =>
    stack.temp.write(`${name}-${at}`, Buffer.concat([recording, ...Array(at).fill(gzipSync(""))])),
  );

/** The battery session, and after its first stop, `count` more events of a MiB each. */
const padded = (count: number, type: string, dataOf: (text: string) => object) =>
  forged(battery, (events) => {
    const at = events.findIndex((event) => event.type === "stopped");
    const padding = { ...events[at], type, data: dataOf("x".repeat(MiB)) };
    events.splice(at + 1, 0, ...Array(count).fill(padding));
  });

const printed = (text: string) => ({ entries: [{ category: "stdout", text }] });
/** A replay keeps each dialog whole, so these take memory however well they pack. */
const dialog = (title: string) => ({ hwnd: 1, title, signature: "unknown", controls: [] });

const peakMiB = () =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${stack.discovery.pid}/status`, "utf8"))[1]) /
  1024;

test("recordings that are opened at once take far less memory than they unpack to", async () => {
  const recording = padded(64, "output", printed);
  const before = peakMiB();
  const stops = await Promise.all(
    copiesOf("output", recording, 12).map((file) => viewer.call("session_replay", { file })),
  );
  expect(peakMiB() - before).toBeLessThan((12 * 64) / 3);
  const { sessionId, seq } = stops[0];
  const { events } = await viewer.call("session_events", { sessionId, cursor: seq + 63, limit: 1 });
  expect((events[0].data as any).entries[0].text.length).toBe(MiB);
});

test("a comparison that would unpack more than a user's share at once is refused", async () => {
  const [a, b] = copiesOf("long", padded(130, "output", printed), 2);
  await expect(viewer.call("session_compare", { a, b })).rejects.toMatchObject({
    code: "TOO_LARGE",
  });
});

test("a recording that is too large does not keep its user from opening others", async () => {
  const [file] = copiesOf("huge", padded(180, "dialog.changed", dialog), 1);
  await expect(viewer.call("session_replay", { file })).rejects.toMatchObject({
    code: "TOO_LARGE",
  });
  const [small] = copiesOf("small", battery, 1);
  expect((await viewer.call("session_replay", { file: small })).state).toBe("paused");
});

describe("with recordings of which a user's share holds only one", () => {
  let files: string[];
  beforeAll(() => void (files = copiesOf("dialogs", padded(90, "dialog.changed", dialog), 2)));

  test("a replay whose recording was pushed out goes on from where it stood", async () => {
    const { sessionId } = await viewer.call("session_replay", { file: files[0] });
    const first = await viewer.call("debug_current_state", { sessionId });
    await viewer.call("session_replay", { file: files[1] });
    expect(await viewer.call("debug_current_state", { sessionId })).toEqual(first);
  });
});
