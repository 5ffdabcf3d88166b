// Judges a run from the raw stream, the audit files and the clients' notes. It imports nothing
// of the product, so that a mistake there cannot be repeated here.
import { createHash } from "node:crypto";
import { linesOfTurn, type Answer } from "./workload.js";

export interface Evidence {
  stream: { position: number; subject: string; text: string }[];
  auditLines: string[];
  answers: Answer[];
  survivors: string[];
}

type Fail = (invariant: number, what: string) => void;
type Logs = Map<string, any[]>;

export function violationsIn(evidence: Evidence): string[] {
  const violations: string[] = [];
  const fail: Fail = (invariant, what) => violations.push(`(${invariant}) ${what}`);
  const logs = chainsOf(evidence, fail);
  for (const [subject, events] of logs) {
    const at: Fail = (invariant, what) => fail(invariant, `${subject}: ${what}`);
    if (subject.startsWith("log.bench.")) checkLeases(events, at);
    if (!subject.startsWith("log.session.")) continue;
    checkPath(events, at);
    checkOnce(events, at);
    checkOutput(events, at);
    checkControl(events, at);
  }
  checkAnswers(evidence.answers, logs, fail);
  checkAudit(evidence, fail);
  for (const survivor of evidence.survivors) fail(7, `left behind: ${survivor}`);
  return violations;
}

function chainsOf({ stream }: Evidence, fail: Fail): Logs {
  const logs: Logs = new Map();
  const hashes = new Map<string, string>();
  for (const { subject, text } of stream) {
    const event = JSON.parse(text);
    const events = logs.get(subject) ?? logs.set(subject, []).get(subject);
    if (event.seq !== events.length + 1 || event.prev !== (hashes.get(subject) ?? null)) {
      fail(4, `${subject}: the chain breaks at event ${event.seq}`);
    }
    events.push(event);
    hashes.set(subject, createHash("sha256").update(text).digest("hex"));
  }
  return logs;
}

const moves = {
  idle: { "session.created": "launching" },
  launching: { "session.started": "running", "session.ended": "terminated" },
  running: { stopped: "paused", "session.ended": "terminated" },
  paused: { resumed: "running", stopped: "paused", "session.ended": "terminated" },
  terminated: {},
};
const changesState = new Set(Object.values(moves).flatMap(Object.keys));

function checkPath(events: any[], fail: Fail) {
  let state = "idle";
  for (const { seq, type, data } of events) {
    const isResume = type === "command.accepted" && data.command.kind === "resume";
    const needsLife = type === "output" || type === "command.accepted";
    const legal = changesState.has(type)
      ? type in moves[state]
      : isResume
        ? state === "paused"
        : !needsLife || state !== "terminated";
    if (!legal) fail(4, `event ${seq}, ${type}, while ${state}`);
    if (type === "report.rejected" && state !== "terminated")
      fail(4, `event ${seq}: ${data.type} was rejected`);
    state = moves[state][type] ?? state;
  }
}

const counterAt = (stop: any) => stop.locals?.find(({ name }) => name === "n")?.value;

function checkOnce(events: any[], fail: Fail) {
  const unused = new Set<string>();
  let [turn, moved] = [-1, 0];
  for (const { seq, type, data } of events) {
    if (type === "command.accepted" && data.command.kind === "resume") unused.add(data.commandId);
    if (type === "command.failed") unused.delete(data.commandId);
    if ((type === "resumed" || type === "stopped") && data.commandId) {
      if (!unused.delete(data.commandId))
        fail(2, `event ${seq}: ${data.commandId} moved the script twice, or after failing`);
      moved++;
    }
    if (type !== "stopped") continue;
    if (Number(counterAt(data)) !== ++turn || turn !== moved) {
      fail(
        2,
        `event ${seq}: the script counts ${counterAt(data)} turns, at stop ${turn}, after ${moved} commands`,
      );
      return;
    }
  }
}

function checkOutput(events: any[], fail: Fail) {
  const pokes = new Set<string>();
  let [turn, line, lost] = [1, 0, 0];
  const advance = () =>
    ([turn, line] = line + 1 === linesOfTurn(turn) ? [turn + 1, 0] : [turn, line + 1]);
  for (const { seq, type, data } of events) {
    if (type === "gap") for (lost = data.outputEntries; lost > 0; lost--) advance();
    if (type === "stopped" && (turn !== Number(counterAt(data)) + 1 || line !== 0)) {
      return fail(
        3,
        `event ${seq}: stopped after turn ${counterAt(data)}, with output up to ${turn}:${line}`,
      );
    }
    for (const { text } of type === "output" ? data.entries : []) {
      if (text.startsWith("poke")) {
        if (pokes.has(text)) fail(2, `event ${seq}: ${text.trim()} ran twice`);
        pokes.add(text);
      } else if (text === `${turn}:${line}\n`) advance();
      else return fail(3, `event ${seq}: ${text.trim()} where ${turn}:${line} was due`);
    }
  }
}

function checkControl(events: any[], fail: Fail) {
  let controller = events[0].data.controller;
  for (const { seq, type, data, client } of events) {
    const steps = type === "command.accepted" && data.command.kind === "resume";
    if (steps && client !== controller)
      fail(6, `event ${seq}: ${client} stepped while ${controller} had control`);
    if (type !== "control.changed") continue;
    if (data.from !== controller)
      fail(6, `event ${seq}: control was taken from ${data.from}, not ${controller}`);
    controller = data.to;
  }
}

function checkLeases(events: any[], fail: Fail) {
  let holder: string | undefined;
  for (const { seq, type, data } of events) {
    if (type === "lease.granted" && holder)
      fail(6, `event ${seq}: ${data.user} got the bench while ${holder} had it`);
    if (type === "lease.granted") holder = data.user;
    if (type === "lease.ended") holder = undefined;
  }
}

/** Refusals that only a broker gives. Other errors say that there was no reply, or no log. */
const REFUSALS = ["NOT_PAUSED", "NOT_IN_CONTROL", "BENCH_BUSY"];

function checkAnswers(answers: Answer[], logs: Logs, fail: Fail) {
  const logged = new Map<string, number>();
  const note = (key: string) => logged.set(key, (logged.get(key) ?? 0) + 1);
  for (const [subject, events] of logs) {
    const id = subject.split(".")[2];
    const askers = new Map<string, string>();
    for (const { type, data, actor } of events) {
      if (type === "stopped") note(`${id} paused at ${counterAt(data)}`);
      if (type === "session.created") note(`${id} exists`);
      if (type === "session.ended") note(`${id} ended`);
      if (type === "command.done" && data.result?.result) note(`${id} gave ${data.result.result}`);
      if (type === "command.accepted") askers.set(data.commandId, actor);
      if (type === "command.accepted" && data.command?.kind === "resume")
        note(`${id} continued by ${actor}`);
      if (type === "call.refused") note(`${actor} refused ${data.error.code}`);
      if (type === "command.failed")
        note(`${askers.get(data.commandId)} refused ${data.error.code}`);
      if (type === "lease.granted" || type === "lease.renewed")
        note(`lease until ${new Date(data.untilMs).toISOString()}`);
    }
  }

  const expect = (key: string, { usesUp = false } = {}) => {
    if (!logged.get(key)) fail(1, `a client was told "${key}", which is not in the log`);
    else if (usesUp) logged.set(key, logged.get(key) - 1);
  };
  for (const { user, operation, result, error, sessionId, tookMs } of answers) {
    if (error === "HUNG" || error === "INTERNAL")
      fail(7, `${user}'s ${operation} was ${error} after ${tookMs} ms`);
    // An editor's gateway refuses some requests itself.
    if (REFUSALS.includes(error) && user !== "editor")
      expect(`${user} refused ${error}`, { usesUp: true });
    if (error) continue;
    if (operation.endsWith("continue"))
      expect(`${sessionId} continued by ${user}`, { usesUp: true });
    if (operation.endsWith("evaluate"))
      expect(`${sessionId} gave ${result.result}`, { usesUp: true });
    if (operation === "bench_acquire") expect(`lease until ${result.until}`);
    if (result?.sessionId) expect(`${result.sessionId} exists`);
    if (result?.state === "paused") expect(`${result.sessionId} paused at ${counterAt(result)}`);
    if (result?.state === "terminated") expect(`${result.sessionId} ended`);
  }
}

function checkAudit({ stream, auditLines }: Evidence, fail: Fail) {
  const copied = auditLines.filter((line) => line.startsWith('{"position"'));
  const expected = stream.map(
    ({ position, subject, text }) =>
      `{"position":${position},"subject":"${subject}","event":${text}}`,
  );
  const differs = expected.findIndex((line, at) => line !== copied[at]);
  if (differs >= 0)
    fail(5, `the audit copy parts from the stream at position ${stream[differs].position}`);
  else if (copied.length > expected.length)
    fail(5, "the audit copy has events that the stream lacks");
}
