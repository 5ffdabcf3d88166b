import { Reporter } from "../../native-worker/link/reporter.js";
import { Spool } from "../../native-worker/link/spool.js";
import { Uplink } from "../../native-worker/link/uplink.js";
import { sessionReports } from "../../protocols/events/session.js";
import { silentLogger } from "../../protocols/runtime/logger.js";
import { TempFolder } from "../rigs/temp.js";

/** What reaches the spool of a bench that has no link. */
async function spooled(report: any) {
  const temp = new TempFolder();
  const spool = new Spool(temp.at("spool"), silentLogger);
  const uplink = new Uplink({
    bus: {
      isUp: false,
      onLink: () => undefined,
      request: () => Promise.reject(new Error()),
    } as any,
    bench: "rig",
    spool,
    spoolLimitBytes: 2 ** 26,
    runningSessions: () => [],
    dropSession: () => undefined,
    onPressure: () => undefined,
  });
  const reporter = new Reporter(uplink, "rig-0123456789");
  reporter.report(report);
  reporter.reportGap();
  await uplink.close(0);
  temp.remove();
  return spool.reports.map(({ json }) => JSON.parse(json));
}

const long = "я".repeat(100_000);
const huge = long.repeat(30);
const many = <T>(count: number, item: T) => Array<T>(count).fill(item);
const error = { code: "ENGINE_FAILED", message: huge, remedy: "Launch again." };
const stop = {
  reason: "step",
  frames: [],
  totalFrames: 50,
  scopes: [],
  locals: [],
  totalLocals: 0,
};
const frame = { id: 1, name: long, source: "/lab/a.py", line: 7, column: 1 };
const control = { hwnd: 2, controlId: 3, className: "ComboBox", isVisible: true, isEnabled: true };
const controls = many(300, { ...control, text: "", items: many(300, "\0".repeat(200)) });

test.each([
  ["stopped", { ...stop, frames: many(50, frame), commandId: "c1" }, { commandId: "c1" }],
  [
    "stopped",
    { ...stop, scopes: many(2e5, { name: "s", variablesReference: 1 }) },
    { reason: "step" },
  ],
  [
    "locals.changed",
    { locals: many(200, { name: "a", value: long }), totalLocals: 9 },
    { totalLocals: 9 },
  ],
  ["session.ended", { reason: "failed", error }, { error: { code: "ENGINE_FAILED" } }],
  ["command.failed", { commandId: "c1", error }, { commandId: "c1" }],
  [
    "breakpoints.bound",
    { bindings: [{ id: 4, verified: false, message: huge }] },
    { bindings: [{ id: 4 }] },
  ],
  ["dialog.opened", { hwnd: 1, title: "", signature: "unknown", controls }, { hwnd: 1 }],
])("a %s report that is too large is shortened to a valid one", async (type, data, kept) => {
  const reports = await spooled({ type, data });
  expect(reports.map((report) => report.type)).toEqual([type]);
  expect(sessionReports[type].parse(reports[0].data)).toMatchObject(kept);
});

test("a trace that is too large is counted as lost", async () => {
  const reports = await spooled({ type: "trace", data: { channel: "com", message: huge } });
  expect(reports).toMatchObject([{ type: "gap", data: { reports: 1 } }]);
});
