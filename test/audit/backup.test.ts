import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { serverConfig } from "../../services/stack/nats/config.js";
import { provideNatsServer } from "../../services/stack/nats/obtain.js";
import type { Client } from "../../services/client/index.js";
import { Process } from "../rigs/cli.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { config, eventually, runSession } from "./rig.js";

let stack: Stack;
let client: Client;
let backup: string;
let sessionId: string;
let tokens: { ada: string; eve: string };
let handle: string;
const wave = randomBytes(6_000_000);

const eventsBy = async (reader: Client) =>
  reader.call("session_events", { sessionId, limit: 1000 });

beforeAll(async () => {
  stack = await startStack({ config });
  client = await stack.connect();
  tokens = {
    ada: await stack.addUser("ada", "operator"),
    eve: await stack.addUser("eve", "viewer"),
  };
  await client.call("user_revoke", { name: "eve" });
  const dataFile = stack.temp.write("wave.bin", wave);
  sessionId = await runSession(client, stack.temp.write("a.txt", "a\n"), { dataFile });
  handle = (await client.call("session_describe", {})).dataFile.hash;
  await client.call("audit_verify", {});
  backup = stack.temp.at("backup");
  expect(await stack.run(["backup", backup])).toMatchObject({ code: 0, stderr: "" });
});
afterAll(() => stack.stop());

async function expectRestored(
  folder: string,
  events: unknown,
  before?: (next: Stack) => Promise<void>,
) {
  const prepare = async (next: Stack) => {
    await before?.(next);
    expect(await next.run(["restore", folder])).toMatchObject({ code: 0, stderr: "" });
  };
  const restored = await startStack({ config, prepare });
  try {
    const ada = await restored.connect({ token: tokens.ada });
    expect(await eventsBy(ada)).toEqual(events);
    expect((await ada.call("session_list", {})).sessions).toMatchObject([{ sessionId }]);
    expect(wave.equals(await ada.files.getBytes(handle))).toBe(true);
    const asEve = restored.connect({ token: tokens.eve }).then((eve) => eve.call("whoami", {}));
    await expect(asEve).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
    await runSession(await restored.connect(), restored.temp.write("b.txt", ""));
    expect((await restored.run(["audit", "verify"])).code).toBe(0);
  } finally {
    await restored.stop();
  }
}

test("a backup of a running stack restores its sessions, files, users and audit copy", async () => {
  expect(statSync(backup).mode & 0o077).toBe(0);
  await expectRestored(backup, await eventsBy(client));
});

test("neither command replaces anything", async () => {
  expect((await stack.run(["backup", backup])).stderr).toContain("it is not empty");
  expect((await stack.run(["restore", backup])).stderr).toContain("A stack is running");
  const env = { SCOPEBUS_HOME: stack.temp.at("used") };
  const kept = stack.temp.write("used/keys/mine", "kept");
  expect((await stack.run(["restore", backup], { env })).stderr).toContain("replaces nothing");
  expect(readFileSync(kept, "utf8")).toBe("kept");
});

const editManifest = (change: (manifest: any) => void) => (folder: string) => {
  const manifest = JSON.parse(readFileSync(join(folder, "backup.json"), "utf8"));
  change(manifest);
  writeFileSync(join(folder, "backup.json"), JSON.stringify(manifest));
};

test.each([
  ["is damaged", (folder: string) => appendFileSync(join(folder, "streams/LOG.tar.s2"), "x")],
  ["too new", editManifest((manifest) => (manifest.v = 2))],
  [
    "Invalid key",
    editManifest(({ files }) => (files["keys/../../out"] = files["keys/audit/token"])),
  ],
  ["lacks the stream", editManifest(({ streams }) => delete streams.FILES)],
  ["The store failed", editManifest(({ streams }) => (streams.FILES.config.name = "OTHER"))],
])("a backup of which the error says %j leaves the home empty", async (why, damage) => {
  const [folder, home] = [stack.temp.at(why), stack.temp.at(`home ${why}`)];
  cpSync(backup, folder, { recursive: true });
  damage(folder);
  expect(await stack.run(["restore", folder], { env: { SCOPEBUS_HOME: home } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(why),
  });
  expect(["keys", "store", "audit"].filter((name) => existsSync(join(home, name)))).toEqual([]);
});

let pipes = 0;

/** Starts a restore, and resolves when it has the log and half of the files, and waits for more. */
async function restoreHalf(on: Stack, args: string[] = [], env = {}) {
  const folder = stack.temp.at(`piped-${pipes++}`);
  cpSync(backup, folder, { recursive: true });
  const path = join(folder, "streams/FILES.tar.s2");
  const bytes = readFileSync(path);
  rmSync(path);
  execFileSync("mkfifo", [path]);
  const restore = on.spawn(["restore", folder, ...args], env);
  // It reads each file twice, the first time for its hash.
  await writeFile(path, bytes);
  await eventually(async () => existsSync(join({ ...on.env, ...env }.SCOPEBUS_HOME, "restoring")));
  const pipe = await open(path, "w");
  await pipe.writeFile(bytes.subarray(0, bytes.length >> 1));
  return { restore, pipe, rest: bytes.subarray(bytes.length >> 1) };
}

test("a home whose restore was killed cannot start until it is restored again", async () => {
  await expectRestored(backup, await eventsBy(client), async (next) => {
    const { restore, pipe } = await restoreHalf(next);
    await restore.kill();
    await pipe.close();
    for (const args of [["up", "--port", "0"], ["serve", "audit"], ["init"], ["backup", "out"]]) {
      expect([args, await next.run(args)]).toMatchObject([
        args,
        { code: 1, stderr: expect.stringMatching(/has not finished[^]*scopebus restore/) },
      ]);
    }
  });
});

test("Ctrl-C during a restore leaves the home empty", async () => {
  const home = stack.temp.at("interrupted");
  const { restore, pipe, rest } = await restoreHalf(stack, [], { SCOPEBUS_HOME: home });
  restore.child.kill("SIGINT");
  await pipe.writeFile(rest).catch(() => undefined);
  await pipe.close();
  expect([await restore.exited, restore.stderr]).toEqual([1, expect.stringContaining("CANCELLED")]);
  expect(readdirSync(home).filter((name) => name !== "stack-nats.conf")).toEqual([]);
});

test("an interrupted or killed backup leaves nothing that lasts", async () => {
  const parent = stack.temp.at("backups");
  // The backup waits at each of these until it is opened from here.
  const gates = ["a", "b"].map((name) => join(stack.home, "keys", name));
  execFileSync("mkfifo", gates);
  const pass = async (gate: string) => (await open(gate, "w")).close();
  try {
    const killed = stack.spawn(["backup", join(parent, "monday")]);
    await pass(gates[0]);
    await killed.kill();
    expect(readdirSync(parent)).toEqual([expect.stringMatching(/\.tmp$/)]);

    const interrupted = stack.spawn(["backup", join(parent, "tuesday")]);
    await pass(gates[0]);
    interrupted.child.kill("SIGINT");
    // Open for reading too, so that this does not wait for a backup that has already left.
    const last = await open(gates[1], "r+");
    expect(await interrupted.exited.finally(() => last.close())).toBe(1);
    expect([interrupted.stderr, readdirSync(parent)]).toEqual([
      expect.stringContaining("CANCELLED"),
      [],
    ]);
  } finally {
    gates.forEach((gate) => rmSync(gate));
  }
});

test("with --url, a separate nats-server's backup is served only once it is restored whole", async () => {
  const folder = stack.temp.at("apart");
  const { natsUrl } = stack.discovery;
  expect(await stack.run(["backup", folder, "--url", natsUrl])).toMatchObject({ code: 0 });

  const trust = JSON.parse(readFileSync(join(folder, "keys/nats/trust.json"), "utf8"));
  const settings = {
    trust,
    host: "127.0.0.1",
    port: -1,
    folder: stack.temp.at("store"),
  };
  const args = ["-c", stack.temp.write("nats.conf", serverConfig(settings))];
  const server = new Process((await provideNatsServer()).path, args);
  const env = { SCOPEBUS_HOME: stack.temp.at("apart-home") };
  try {
    const [, url] = await server.waitFor(/client connections on (\S+)[^]*Server is ready/);
    const { restore, pipe } = await restoreHalf(stack, ["--url", url], env);
    await restore.kill();
    await pipe.close();
    // From a home that knows nothing of the restore, as on another machine.
    expect(await stack.run(["serve", "broker", "--url", url, "--port", "0"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("has not finished"),
    });

    expect(await stack.run(["restore", folder, "--url", url], { env })).toMatchObject({ code: 0 });
    const again = { env: { SCOPEBUS_HOME: stack.temp.at("again") } };
    expect((await stack.run(["restore", folder, "--url", url], again)).stderr).toContain(
      "replaces nothing",
    );
    const broker = stack.spawn(["serve", "broker", "--url", url, "--port", "0"], env);
    await broker.waitFor(/"msg":"ready"/);
    const ada = await stack.connect({ url, token: tokens.ada });
    expect(await eventsBy(ada)).toEqual(await eventsBy(client));
    expect(wave.equals(await ada.files.getBytes(handle))).toBe(true);
    await Promise.all([ada.close(), broker.stop()]);
  } finally {
    await server.stop();
  }
});

test("a stack that is stopped can be backed up too", async () => {
  const events = await eventsBy(client);
  await stack.process.stop();
  const cold = stack.temp.at("cold");
  expect(await stack.run(["backup", cold])).toMatchObject({ code: 0, stderr: "" });
  await expectRestored(cold, events);
});
