import { randomBytes } from "node:crypto";
import { appendFileSync, cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serverConfig } from "../../services/cli/nats/config.js";
import { provideNatsServer } from "../../services/cli/nats/obtain.js";
import type { Client } from "../../services/client/index.js";
import { Process } from "../rigs/cli.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { config, runSession } from "./rig.js";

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

async function expectRestored(folder: string, events: unknown) {
  const prepare = async (next: Stack) =>
    expect(await next.run(["restore", folder])).toMatchObject({ code: 0, stderr: "" });
  const restored = await startStack({ config, prepare });
  try {
    const ada = await restored.connect({ token: tokens.ada });
    expect(await eventsBy(ada)).toEqual(events);
    expect((await ada.call("session_list", {})).sessions).toMatchObject([{ sessionId }]);
    expect(wave.equals(await ada.files.getBytes(handle))).toBe(true);
    const asEve = restored.connect({ token: tokens.eve }).then((eve) => eve.call("whoami", {}));
    await expect(asEve).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
    await runSession(ada, restored.temp.write("b.txt", ""));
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

test("with --url, a nats-server that runs apart is backed up, and another is filled", async () => {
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
    expect(await stack.run(["restore", folder, "--url", url], { env })).toMatchObject({ code: 0 });
    const broker = stack.spawn(["serve", "broker", "--url", url, "--port", "0"], env);
    await broker.waitFor(/"msg":"ready"/);
    const ada = await stack.connect({ url, token: tokens.ada });
    expect(await eventsBy(ada)).toEqual(await eventsBy(client));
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
