// The audit service as a process of its own.
import { watch } from "node:fs";
import { once } from "node:events";
import { join } from "node:path";
import { copiedEvents } from "../../services/audit/blocks.js";
import { listSegments } from "../../services/audit/segments.js";
import type { Client } from "../../services/client/index.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { config, everything, eventually, withLog } from "./rig.js";

let stack: Stack;
let client: Client;

beforeAll(async () => {
  stack = await startStack({ config, args: ["--no-audit"] });
  client = await stack.connect();
  await client.call("debug_launch", { program: stack.temp.write("a.txt", ""), engine: "stub" });
});
afterAll(() => stack.stop());

async function serveAudit() {
  const audit = stack.spawn(["serve", "audit", "--port", "0"]);
  const [, port] = await audit.waitFor(/"httpPort":(\d+)/);
  return { audit, url: `http://127.0.0.1:${port}` };
}

async function lagAt(url: string) {
  const headers = { Authorization: `Bearer ${stack.discovery.token}` };
  const text = await (await fetch(`${url}/metrics`, { headers })).text();
  return Number(/^scopebus_audit_lag_events (\d+)/m.exec(text)?.[1]);
}

test("without the audit service, the broker reports its lag in place of a verdict", async () => {
  await eventually(async () => (await lagAt(stack.discovery.httpUrl)) > 0);
  expect(await stack.run(["audit", "verify"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("scopebus serve audit"),
  });
});

test("the copy has each event exactly once, however often the service is killed", async () => {
  const folder = join(stack.home, "audit");
  let stepping = true;
  const steps = (async () => {
    for (let step = 0; stepping && step < 20_000; step++) await client.call("debug_step_over", {});
    stepping = false;
  })();
  for (let round = 0; round < 6 && stepping; round++) {
    const { audit } = await serveAudit();
    // As a batch reaches the file: about its fsync and its acknowledgement, the moments that matter.
    const watcher = watch(folder);
    if (round % 3 !== 2) await Promise.race([once(watcher, "change"), steps]);
    await audit.kill();
    watcher.close();
  }
  stepping = false;
  await steps;
  await client.call("debug_disconnect", {});

  const { url } = await serveAudit();
  const stored = await withLog(stack, everything);
  expect(await client.call("audit_verify", {})).toMatchObject({ ok: true });
  const copied = [];
  for await (const { position, bytes } of copiedEvents(await listSegments(folder)))
    copied.push(`${position} ${bytes}`);
  expect(stored.length).toBeGreaterThan(100);
  expect(copied.slice(0, stored.length)).toEqual(
    stored.map(({ position, bytes }) => `${position} ${Buffer.from(bytes)}`),
  );
  await eventually(async () => (await lagAt(url)) === 0);
});

test("the log verifies while it is being written", async () => {
  await client.call("debug_launch", { program: stack.temp.at("a.txt"), engine: "stub" });
  let stepping = true;
  const steps = (async () => {
    for (let step = 0; stepping && step < 20_000; step++) await client.call("debug_step_over", {});
  })();
  try {
    for (let round = 0; round < 3; round++) {
      expect((await client.call("audit_verify", {})).fault).toBeUndefined();
    }
  } finally {
    stepping = false;
    await steps;
  }
});

test("a second service on the same folder stands by", async () => {
  const { audit } = await serveAudit();
  await audit.waitFor(/another audit service has the folder/);
  expect(await client.call("audit_verify", {})).toMatchObject({ ok: true });
});
