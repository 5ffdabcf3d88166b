import { formatDuration } from "../../protocols/text/audit-export.js";
import { describeClosing } from "../../protocols/text/dialog-answer.js";
import type { AccessEvent } from "../../protocols/events/access.js";
import type { BenchEvent } from "../../protocols/events/bench.js";
import type { EventBody } from "../../protocols/events/envelope.js";
import type { SessionEvent } from "../../protocols/events/session.js";
import type { SystemEvent } from "../../protocols/events/system.js";
import { clip } from "../../protocols/text/decode.js";

const SUMMARY_CHARS = 200;

type Known = SessionEvent | BenchEvent | AccessEvent | SystemEvent;

/** Fields as `name=value`, without those that only the broker has a use for. */
function fields(data: unknown): string {
  return Object.entries(data ?? {})
    .filter(([name]) => !/^(commandId|settleByMs|ticket|kind|key|timeoutMs)$/.test(name))
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(" ");
}

function describe({ type, data }: Known): string {
  switch (type) {
    case "session.created":
      return `${data.launch.program} on ${data.engine.name}`;
    case "command.accepted":
      return `${data.operation} ${fields("command" in data ? data.command : data.args)}`;
    case "call.refused":
      return `${data.operation}: ${data.error.code}: ${data.error.message}`;
    case "command.failed":
      return `${data.error.code}: ${data.error.message}`;
    case "breakpoints.set":
      return `${data.source}: ${data.breakpoints.map(({ spec }) => spec.line).join(", ") || "none"}`;
    case "stopped":
      return `${data.reason} at ${data.frames[0]?.source}:${data.frames[0]?.line}`;
    case "output":
      return data.entries.map(({ text }) => text).join("");
    case "dialog.closed": {
      const filled = (data.answer?.fields ?? []).map(
        ({ label, controlId, text }) => `${label ?? controlId}=${JSON.stringify(text)}`,
      );
      return [describeClosing(data), ...filled].join(" ");
    }
    case "lease.granted":
      return `${data.user} has the bench`;
    case "lease.ended":
      return `${data.user} had the bench for ${formatDuration(data.heldMs)} (${data.reason})`;
    default:
      return fields(data);
  }
}

/** What happened, in a line. The copy may hold events that are not of the shape we know. */
export function summaryOf(event: EventBody): string {
  try {
    return clip(describe(event as Known).trim(), SUMMARY_CHARS);
  } catch {
    return clip(fields(event.data), SUMMARY_CHARS);
  }
}
