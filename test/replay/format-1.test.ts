import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { lineOf, localsOf } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";

const fixture = (name: string) => `${packageRoot}/test/fixtures/format-1/${name}`;

let stack: Stack;
afterEach(() => stack.stop());

async function expectTheBatterySession(client, of: object) {
  await client.call("session_replay", of);
  const stop = await client.call("debug_continue", {});
  expect([lineOf(stop), localsOf(stop).lowest]).toEqual([19, "7.25"]);
  expect(stop.text).toBe("return { position: lowestAt, volts: lowest };");
  expect((await client.call("debug_evaluate", { expression: "lowest * 2" })).result).toBe("14.5");
  const { changes } = await client.call("session_history", { variable: "lowest" });
  expect(changes.map(({ value }) => value)).toEqual(["undefined", "12.4", "9.1", "7.25"]);
  await client.call("debug_continue", {});
  expect((await client.call("analyzer_results", {})).report).toBe(
    "Lowest voltage 7.250000 V at 0.2000 s\nThat is below the limit of 8 V\n",
  );
  const { dataFile } = await client.call("session_describe", {});
  expect((await client.call("data_measure", { dataFile: dataFile.hash })).channels[0].max).toBe(
    12.4,
  );
}

test("a recording of format 1 opens whole", async () => {
  stack = await startStack();
  await expectTheBatterySession(await stack.connect(), { file: fixture("session.scopebus") });
  expect(await stack.run(["audit", "verify", fixture("session.scopebus")])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is unsigned, and holds"),
  });
});

test("a home of format 1 goes on working with nothing lost", async () => {
  stack = await startStack({
    async prepare({ home }) {
      mkdirSync(home, { mode: 0o700 });
      execFileSync("tar", ["-xzf", fixture("home.tar.gz"), "-C", home]);
    },
  });
  const token = readFileSync(`${stack.home}/ada.token`, "utf8").trim();
  const ada = await stack.connect({ token });
  const { sessions } = await ada.call("session_list", {});
  expect(sessions).toMatchObject([{ owner: "ada", state: "terminated", reason: "exited" }]);
  await expectTheBatterySession(ada, { sessionId: sessions[0].sessionId });

  const returning = await stack.connect({ token, label: "cli" });
  expect((await returning.call("debug_current_state", {})).sessionId).toBe(sessions[0].sessionId);
  expect((await stack.run(["user", "list"])).stdout).toMatch(/gone\s+viewer.*revoked/);
  const program = stack.temp.write("new.ajs", "var a = 1;");
  await expect(ada.call("debug_launch", { program })).rejects.toThrow("shares the lab's keys");
  await stack.startWorker("rig");
  expect((await ada.call("debug_launch", { program })).state).toBe("paused");
  expect(await stack.run(["audit", "verify"])).toMatchObject({ code: 0 });

  const file = stack.temp.at("old.scopebus");
  await ada.call("session_export", { sessionId: sessions[0].sessionId, file });
  expect((await stack.run(["audit", "verify", file])).stdout).toContain(
    "signed by this home's lab",
  );
});
