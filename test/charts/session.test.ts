import {
  decideSession,
  evolveSession,
  isLegal,
  newSession,
  stateOf,
} from "../../statecharts/index.js";

const ada = "ada/cli";
const bo = "bo/cli";
const engine = { name: "virtual", kind: "virtual", exclusive: false, takesUploads: true };
const snapshot = {
  reason: "step",
  frames: [],
  totalFrames: 0,
  scopes: [],
  locals: [],
  totalLocals: 0,
};

const fact = (type, data = {}, client?) => ({
  type,
  data,
  client,
  actor: "ada",
  at: "2026-01-01T00:00:00.000Z",
});
const accepted = (commandId, command) => ({
  commandId,
  operation: "test",
  command,
  settleByMs: 1000,
});
const step = (id = "c1") => accepted(id, { kind: "resume", mode: "over" });

const launching = [
  fact("session.created", { bench: "b", boot: "x", engine, launch: {}, controller: ada }),
];
const running = [...launching, fact("session.started", { capabilities: ["pause", "evaluate"] })];
const paused = [...running, fact("stopped", snapshot)];
const stepping = [...paused, fact("command.accepted", step())];
const ended = [...paused, fact("session.ended", { reason: "exited" })];

const fold = (events) => events.reduce(evolveSession, newSession);
const decide = (events, request) => decideSession(request, fold(events));
const command = (events, by, data) => () => decide(events, { type: "command", by, accepted: data });
const refusedWith = (code) => expect.objectContaining({ code, remedy: expect.any(String) });

test.each([
  ["idle", []],
  ["launching", launching],
  ["running", [...launching, fact("dialog.opened", { hwnd: 1 })]],
  ["running", running],
  ["paused", paused],
  ["running", stepping],
  ["running", [...stepping, fact("resumed", { commandId: "c1" })]],
  ["paused", [...stepping, fact("stopped", { ...snapshot, commandId: "c1" })]],
  ["paused", [...stepping, fact("command.unknown", { commandId: "c1" })]],
  ["running", [...stepping, fact("command.unknown", { commandId: "another" })]],
  ["terminated", ended],
  ["terminated", [...ended, fact("stopped", snapshot)]],
])("history %# leaves the session %s", (state, events) => {
  expect(stateOf(fold(events))).toBe(state);
});

test("a stop settles the step that led to it", () => {
  expect(fold(stepping).context.pending).toEqual({ c1: 1000 });
  const after = fold([...stepping, fact("stopped", { ...snapshot, commandId: "c1" })]);
  expect(after.context).toMatchObject({ moving: null, stop: snapshot });
  expect(after.context.pending).toEqual({});
});

test("only the controller of a paused, linked session may step it", () => {
  expect(command(paused, ada, step())()).toEqual([{ type: "command.accepted", data: step() }]);
  expect(command(running, ada, step())).toThrow(refusedWith("NOT_PAUSED"));
  expect(command(stepping, ada, step("c2"))).toThrow(refusedWith("NOT_PAUSED"));
  expect(command(paused, bo, step())).toThrow(/ada\/cli controls/);
  expect(command([...paused, fact("link.lost")], ada, step())).toThrow(
    refusedWith("BENCH_OFFLINE"),
  );
  expect(command(ended, ada, step())).toThrow(refusedWith("NO_SESSION"));
});

test("a pause does not wait behind a step", () => {
  expect(command(stepping, ada, accepted("c2", { kind: "pause" }))()).toHaveLength(1);
});

test("what the engine cannot do is UNSUPPORTED", () => {
  const custom = accepted("c1", { kind: "custom", command: "x" });
  expect(command(paused, ada, custom)).toThrow(refusedWith("UNSUPPORTED"));
});

test("handing control back undoes one takeover at a time", () => {
  const taken = [...paused, fact("control.changed", { from: ada, to: bo }, bo)];
  const [back] = decide(taken, { type: "hand-back", by: bo });
  expect(back.data).toEqual({ from: bo, to: ada });

  const returned = [...taken, fact(back.type, back.data, bo)];
  const [released] = decide(returned, { type: "hand-back", by: ada });
  expect(released.data).toEqual({ from: ada, to: null });
  expect(command([...returned, fact(released.type, released.data, ada)], bo, step())()).toEqual([
    { type: "control.changed", data: { from: null, to: bo } },
    { type: "command.accepted", data: step() },
  ]);
});

test("a command is given up exactly when its time is out", () => {
  expect(decide(stepping, { type: "expire", nowMs: 999 })).toEqual([]);
  expect(decide(stepping, { type: "expire", nowMs: 1000 })).toEqual([
    { type: "command.unknown", data: { commandId: "c1" } },
  ]);
});

test("a step that was given up may still turn out to have run", () => {
  const doubted = fold([...stepping, fact("command.unknown", { commandId: "c1" })]);
  expect(isLegal(doubted, fact("stopped", { ...snapshot, commandId: "c1" }))).toBe(true);
});

test.each([
  ["resumed", running],
  ["stopped", launching],
  ["session.started", paused],
  ["dialog.closed", running],
  ["locals.changed", running],
  ["output", ended],
])("the report %s is rejected where it cannot happen", (type, events) => {
  expect(decide(events, { type: "report", event: { type, data: {} } })).toEqual([
    { type: "report.rejected", data: { type, data: {}, why: expect.any(String) } },
  ]);
});

test("a dialog blocks the script until the last one is closed", () => {
  const open = (hwnd) => fact("dialog.opened", { hwnd, title: "", controls: [] });
  const one = [...running, open(1), open(2), fact("dialog.closed", { hwnd: 1 })];
  expect(command(one, ada, step())).toThrow(/dialog/);
  expect(fold([...one, fact("dialog.closed", { hwnd: 2 })]).value.live.dialog).toBe("clear");
});
