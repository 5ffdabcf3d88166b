// The whole home is on the small disk: the store, the audit copy and the bench's spool.
import { randomBytes } from "node:crypto";
import { readdirSync, symlinkSync } from "node:fs";
import { MiB } from "../../protocols/limits.js";
import type { Client } from "../../services/client/index.js";
import { eventually, withLog } from "../audit/rig.js";
import { describeWith } from "../rigs/needs.js";
import { namespaces } from "../rigs/network.js";
import { allOutput, eventIn, localsOf, ofType } from "../rigs/sessions.js";
import { mountSmallDisk, type SmallDisk } from "../rigs/small-disk.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { COUNTER, printed, printing } from "./scripts.js";

describeWith(namespaces, "a stack on a small disk", () => {
  let disk: SmallDisk;
  let stack: Stack;
  let client: Client;

  beforeEach(async () => {
    disk = await mountSmallDisk(160 * MiB);
    disk.makeFolder("home/audit");
    stack = await startStack({
      prepare: async ({ home }) => symlinkSync(`${disk.path}/home`, home),
    });
    client = await stack.connect();
    await stack.addUser("leaver", "viewer");
  });
  afterEach(async () => {
    await stack?.stop();
    await disk.unmount();
  });

  const launch = (script: string) =>
    client.call("debug_launch", { program: stack.temp.write("script.ajs", script) });
  const refusal = { code: "STORE_UNAVAILABLE", remedy: expect.stringContaining("Make room") };

  test("the last of the room is kept for revoking a token", async () => {
    await launch(COUNTER);
    await client.call("debug_step_over", {});
    disk.fillLeaving(10 * MiB);
    await expect(client.call("debug_step_over", {})).rejects.toMatchObject(refusal);
    await client.call("user_revoke", { name: "leaver" });

    disk.empty();
    expect(localsOf(await client.call("debug_step_over", {})).n).toBe("1");
  });

  test("a running script loses nothing while the disk is full", async () => {
    const { sessionId } = await launch(printing(100_000));
    await client.call("debug_continue", { timeoutMs: 0 });
    // In two goes, or a write that was let through could meet the full disk.
    disk.fillLeaving(32 * MiB);
    await expect(launch(COUNTER)).rejects.toMatchObject(refusal);
    disk.fillLeaving(0);
    await expect(client.call("user_revoke", { name: "leaver" })).rejects.toMatchObject(refusal);

    disk.empty();
    const isLater = (event) => ofType("stopped")(event) && event.data.reason !== "entry";
    await eventIn(client, { sessionId }, isLater);
    expect(await allOutput(client, sessionId)).toBe(printed(100_000));
    expect(await stack.run(["audit", "verify"])).toMatchObject({ code: 0 });
  });

  test("after a write has met the full disk, the stack goes on by itself once there is room", async () => {
    const { sessionId } = await launch(COUNTER);
    disk.fillLeaving(0);
    // Past the broker's check, as when another program takes the last room at that very moment.
    const write = withLog(stack, (log) => log.put("log.system", randomBytes(100_000)));
    await expect(write).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });

    disk.empty();
    let tries = 0;
    await eventually(() => stack.addUser(`newcomer-${tries++}`, "viewer").catch(() => false));
    expect((await client.call("debug_current_state", { sessionId })).state).toBe("paused");
    expect(await stack.run(["audit", "verify"])).toMatchObject({ code: 0 });
  });

  test("a stack that cannot start on a full disk says why", async () => {
    await stack.process.stop();
    disk.fillLeaving(0);
    const { code, stderr } = await stack.run(["up", "--port", "0"]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/disk is full.*SETUP_FAILED/)]);
    expect(readdirSync(stack.home).filter((name) => name.endsWith(".tmp"))).toEqual([]);
  });

  test("a store that is larger than the room beside it goes on after a restart", async () => {
    await client.files.putBytes("large.bin", randomBytes(60 * MiB));
    disk.fillLeaving(70 * MiB);
    await stack.restart();
    client = await stack.connect();
    expect((await launch(COUNTER)).state).toBe("paused");
  });
});
