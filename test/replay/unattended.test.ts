import { packageRoot } from "../../protocols/runtime/installation.js";
import { streams } from "../../protocols/wire/streams.js";
import type { Client } from "../../services/client/index.js";
import { eventually } from "../audit/rig.js";
import { Deployment } from "../rigs/deployment.js";

const file = `${packageRoot}/test/fixtures/format-1/session.scopebus`;

let deployment: Deployment;
let stored: () => Promise<string[]>;

beforeAll(async () => {
  deployment = await new Deployment({ brokerEnv: { SCOPEBUS_UNATTENDED: "3s" } }).start();
  const manager = await (await deployment.store()).jetstreamManager();
  stored = async () => {
    const query = { subjects_filter: "index.replay.*" };
    const { state } = await manager.streams.info(streams.index.name, query);
    return Object.keys(state.subjects ?? {}).map((subject) => subject.split(".").at(-1));
  };
});
afterAll(() => deployment.stop());

const open = async (client: Client) => (await client.call("session_replay", { file })).sessionId;

test("only a replay that nobody uses or watches leaves the store", async () => {
  const client = await deployment.connect("both");
  const watched = await open(client);
  const watch = await client.watchSession(watched, { onEvent: () => undefined });
  const left = await open(client);
  await eventually(async () => !(await stored()).includes(left));
  expect(await stored()).toEqual([watched]);
  watch.stop();

  await expect(client.call("debug_step_back", {})).rejects.toThrow("left unused");
  expect((await client.call("debug_current_state", {})).state).toBe("idle");
});

test("a replay ends though its client and its broker have both gone", async () => {
  const client = await deployment.connect("gone");
  const sessionId = await open(client);
  await client.close();
  await deployment.brokers[0].process.kill();
  expect(await stored()).toContain(sessionId);
  await deployment.brokers[0].start();
  await eventually(async () => (await stored()).length === 0);
});
