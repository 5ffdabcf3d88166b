// What a worker does with the commands of a broker that is newer than itself.
import { Commands } from "../../native-worker/commands.js";
import { Reporter } from "../../native-worker/link/reporter.js";
import { encode } from "../../protocols/runtime/json.js";

async function reportsAfter(body: object, handlers = {}) {
  const reports = [];
  const report = (event, sessionId) => reports.push({ ...event, sessionId });
  const uplink: any = { boot: "boot", nowMs: 0, report };
  const sessions: any = { run: () => reports.push("ran") };
  const commands = new Commands({ uplink, reporter: new Reporter(uplink), sessions, handlers });
  await commands.receive(encode({ id: "one", boot: "boot", deadlineMs: 1, body }));
  return reports;
}

const onBench = (operation: string, args: object) => ({ to: "bench", operation, args, files: {} });
const toSession = (command: object) => ({ to: "session", sessionId: "lab-0123456789", command });

test.each([
  ["request", toSession({ kind: "stepBack" }), "command.kind"],
  ["way to resume", toSession({ kind: "resume", mode: "back" }), "command.mode"],
  ["addressee", { to: "rack" }, "to:"],
  ["operation", onBench("device_calibrate", {}), "device_calibrate"],
  ["argument", onBench("ui_modal_list", { depth: 2 }), "depth"],
])("an unknown %s is refused as UNSUPPORTED", async (_what, body: any, named) => {
  const error = {
    code: "UNSUPPORTED",
    message: expect.stringContaining(named),
    remedy: expect.stringContaining("Upgrade scopebus on the bench"),
  };
  expect(await reportsAfter(body, { ui_modal_list: () => ({ modals: [] }) })).toEqual([
    { type: "command.failed", sessionId: body.sessionId, data: { commandId: "one", error } },
  ]);
});

test("an argument that an older broker does not send gets its default", async () => {
  const handlers = { remote_host: (args) => args };
  const [{ data }] = await reportsAfter(onBench("remote_host", {}), handlers);
  expect(data.result).toEqual({ action: "status" });
});
