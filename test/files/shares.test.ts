import { randomBytes } from "node:crypto";
import { handleOf } from "../../protocols/wire/file-transfer.js";
import { KiB, MiB } from "../../protocols/limits.js";
import type { Role } from "../../protocols/model/access.js";
import { eventually } from "../audit/rig.js";
import { printing } from "../broker/scripts.js";
import { simulate } from "../instruments/bench.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { fileRequest, put, storedFiles } from "./rig.js";

let stack: Stack;
let simulator;
const args = ["--user-share", "1MiB"];
const pastShare = { code: "TOO_LARGE", remedy: expect.stringContaining("--user-share") };

beforeAll(async () => {
  simulator = await simulate("rigol");
  const config = { instruments: { scope: { address: simulator.address } } };
  stack = await startStack({ args, config });
});
afterAll(async () => {
  await stack.stop();
  await simulator.process.stop();
});

async function user(name: string, role: Role = "viewer") {
  const token = await stack.addUser(name, role, { benches: ["local"] });
  return Object.assign(await stack.connect({ token }), { token });
}

test("a file past the share is refused before it is sent, and others still have theirs", async () => {
  const [ada, bo] = [await user("ada"), await user("bo")];
  const first = randomBytes(600 * KiB);
  await ada.files.putBytes("first", first);
  const before = await storedFiles(stack);
  await expect(ada.files.putBytes("second", randomBytes(600 * KiB))).rejects.toMatchObject({
    ...pastShare,
    message: "ada has used 600 KiB of a share of 1 MiB of the store, so 600 KiB more does not fit.",
  });
  expect(await storedFiles(stack)).toEqual(before);
  await ada.files.putBytes("first again", first);
  await bo.files.putBytes("second", randomBytes(600 * KiB));
});

test("an admin has no share", async () => {
  const { files } = await stack.connect();
  expect((await files.putBytes("large", randomBytes(2 * MiB))).size).toBe(2 * MiB);
});

test("chunks that are never committed count, however many come at once", async () => {
  const { token } = await user("cy");
  const before = await storedFiles(stack);
  const writes = Array.from({ length: 8 }, async () => {
    const chunk = randomBytes(400 * KiB);
    return fileRequest(
      stack,
      token,
      { do: "write", hash: await handleOf([chunk]), index: 0 },
      chunk,
    );
  });
  expect(await Promise.allSettled(writes)).toContainEqual({
    status: "rejected",
    reason: expect.objectContaining(pastShare),
  });
  expect((await storedFiles(stack)).bytes - before.bytes).toBeLessThan(MiB);
});

test("what a small recording unpacks to counts", async () => {
  const owner = await stack.connect();
  const rows = Array.from({ length: 40_000 }, (_, at) => `${at}${",1".repeat(16)}\n`);
  const dataFile = await put(owner, "flat.csv", `time${",v".repeat(16)}\n${rows.join("")}`);
  const program = await put(owner, "a.ajs", "var a;");
  await owner.call("debug_launch", { program, dataFile, stopOnEntry: false });
  const recording = await owner.files.getBytes((await owner.call("session_export", {})).handle);
  const di = await user("di", "operator");
  const { hash: file } = await di.files.putBytes("flat.scopebus", recording);
  await expect(di.call("session_replay", { file })).rejects.toMatchObject(pastShare);
  await expect(di.call("data_export", { dataFile })).rejects.toMatchObject(pastShare);
});

test("captures count for the user who asked for them", async () => {
  const ed = await user("ed", "operator");
  await ed.files.putBytes("most", randomBytes(MiB - 2 * KiB));
  await ed.call("device_capture", { mode: "force" });
  await expect(ed.call("device_capture", { mode: "force" })).rejects.toMatchObject(pastShare);
});

test("the logs of a user's sessions count, until retention removes them", async () => {
  const { token } = await user("flo", "operator");
  let flo = await stack.connect({ token });
  const launch = { program: await put(flo, "print.ajs", printing(40_000)), stopOnEntry: false };
  await flo.call("debug_launch", launch);
  await flo.call("debug_disconnect", {});
  const fits = () => put(flo, "small", randomBytes(8).toString("hex")).catch(() => false);
  await eventually(async () => !(await fits()));
  await expect(flo.call("debug_launch", launch)).rejects.toMatchObject(pastShare);

  args.push("--keep-for", "1s");
  await stack.restart();
  flo = await stack.connect({ token });
  await eventually(fits);
});

test("by default a share is a quarter of a small store", async () => {
  args.splice(0, Infinity, "--max-store", "40MiB");
  await stack.restart();
  const { files } = await user("gus");
  await expect(files.putBytes("large", Buffer.alloc(11 * MiB))).rejects.toMatchObject({
    message: expect.stringContaining("a share of 10 MiB"),
  });
});
