// The points of a session's timeline, and how each reads.
import { describeClosing } from "../../../../protocols/text/dialog-answer.js";
import type { DataOf } from "../../../../protocols/events/envelope.js";
import type { SessionCommand } from "../../../../protocols/engine-requests.js";
import type { Position } from "../../../../protocols/model/debug.js";
import { baseName } from "../../../../protocols/text/paths.js";
import { plainReport } from "../../../../protocols/text/report-markup.js";
import type { LoggedEvent } from "../../messages.js";
import { counted } from "../lib/format.js";

/** From the least to the most prominent, where several share a pixel. */
export const KINDS = ["step", "output", "note", "command", "stop", "dialog", "fault"] as const;
export type Kind = (typeof KINDS)[number];

export type Step = DataOf<LoggedEvent, "step.recorded">;

export interface TimelineMark {
  event: LoggedEvent;
  kind: Kind;
  /** Its actor's place in the history's `actors`. */
  lane: number;
  /** What an evaluation gave. */
  answer?: string;
}

export const placeOf = ({ source, line }: Omit<Position, "column">): string =>
  `${baseName(source)}:${line}`;

type EventLabel = [what: string, detail?: string | undefined];

type Tellers = {
  [T in LoggedEvent["type"]]?: [
    Kind,
    (data: DataOf<LoggedEvent, T>, moment: TimelineMark) => EventLabel,
  ];
};

const RESUMES = { continue: "continue", over: "step over", into: "step into", out: "step out" };

function tellCommand(command: SessionCommand, answer: string | undefined): EventLabel {
  switch (command.kind) {
    case "resume":
      return [RESUMES[command.mode]];
    case "evaluate":
      return ["evaluate", command.expression + (answer === undefined ? "" : ` → ${answer}`)];
    case "setVariable":
      return ["assign", `${command.name} = ${command.value}`];
    case "custom":
      return ["request", command.command];
    case "configure":
      return ["configure", counted(command.breakpoints.length, "breakpoint")];
    case "launch":
    case "pause":
    case "disconnect":
      return [command.kind];
    default:
      return ["read", command.kind];
  }
}

/** An event that is not here, such as an acknowledgement, is no moment. */
const TELLERS: Tellers = {
  "session.created": ["note", ({ launch }) => ["session", baseName(launch.program)]],
  "session.started": ["note", () => ["started"]],
  "session.ended": ["note", ({ reason, error }) => [reason, error?.message]],
  "command.accepted": ["command", ({ command }, { answer }) => tellCommand(command, answer)],
  "command.failed": ["fault", ({ error }) => ["failed", error.message]],
  "command.unknown": ["fault", () => ["no answer", "The command may or may not have run."]],
  "call.refused": ["fault", ({ operation, error }) => ["refused", `${operation}: ${error.code}`]],
  "control.changed": ["command", ({ to }) => ["control", `to ${to ?? "nobody"}`]],
  "exceptions.set": ["command", ({ mode }) => ["exceptions", mode]],
  "breakpoints.set": [
    "command",
    ({ source, breakpoints }) => [
      "breakpoints",
      `${baseName(source)}: ${breakpoints.map(({ spec }) => spec.line).join(", ") || "none"}`,
    ],
  ],
  stopped: [
    "stop",
    ({ reason, frames: [top] }) => [reason === "step" ? "stopped" : reason, top && placeOf(top)],
  ],
  "step.recorded": ["step", (step) => ["statement", placeOf(step)]],
  "steps.capped": ["fault", ({ recorded }) => ["recording full", counted(recorded, "statement")]],
  output: ["output", ({ entries }) => ["output", plainReport(entries[0]?.text ?? "")]],
  "dialog.opened": ["dialog", ({ title }) => ["dialog", title]],
  "dialog.changed": ["dialog", ({ title }) => ["filled in", title]],
  "dialog.closed": [
    "dialog",
    (closing) => {
      const texts = closing.answer?.fields.map(({ text }) => text) ?? [];
      return ["dialog", [describeClosing(closing), ...texts].join(", ")];
    },
  ],
  "link.lost": ["fault", () => ["link lost"]],
  "link.restored": ["note", () => ["link restored"]],
  gap: ["fault", ({ reports }) => ["gap", `${counted(reports, "report")} dropped`]],
};

export const kindOf = ({ type }: LoggedEvent): Kind | undefined => TELLERS[type]?.[0];

export function describeEvent(moment: TimelineMark): EventLabel {
  const { type, data } = moment.event;
  const teller = TELLERS[type]?.[1] as (data: unknown, moment: TimelineMark) => EventLabel;
  return teller(data, moment);
}
