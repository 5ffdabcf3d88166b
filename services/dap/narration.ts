// What the debug console says of a session's events, beside the script's own output.
import { describeClosing } from "../../protocols/text/dialog-answer.js";
import type { SessionEvent } from "../../protocols/events/session.js";
import type { SessionCommand } from "../../protocols/engine-requests.js";
import type { Ending } from "../../protocols/model/debug.js";
import { baseName } from "../../protocols/text/paths.js";
import { clip } from "../../protocols/text/decode.js";
import type { Watched } from "../client/index.js";

const moves = {
  continue: "continued",
  over: "stepped over",
  into: "stepped in",
  out: "stepped out",
};

export function describeControl(controller: string | null, self: string): string {
  if (controller === self) return "You have control. Type .release to hand it back.";
  return `${controller ?? "Nobody"} has control. Type .take to take it.`;
}

export function describeEnding({ reason, error }: Partial<Ending>): string | undefined {
  if (error) return `The session ended: ${error.message} ${error.remedy} [${error.code}]`;
  return reason === "exited" ? undefined : `The session ended: ${reason}.`;
}

/** Undefined for what `self` did, or need not hear of. */
export function narrate(event: Watched<SessionEvent>, self: string): string | undefined {
  switch (event.type) {
    case "control.changed":
      return describeControl(event.data.to, self);
    case "link.lost":
      return "The link to the bench is down. The script is still there, and nothing is lost.";
    case "link.restored":
      return "The link to the bench is back.";
    case "gap":
      return `The bench had to drop ${event.data.outputEntries} pieces of output.`;
    case "command.unknown":
      return "The bench did not say whether it ran the last command. [OUTCOME_UNKNOWN]";
    case "dialog.closed":
      return `The dialog was ${describeClosing(event.data)}.`;
    default: {
      const deed =
        event.client === undefined || event.client === self ? undefined : describeAction(event);
      return deed && `${event.client} ${deed}.`;
    }
  }
}

function describeAction(event: SessionEvent): string | undefined {
  switch (event.type) {
    case "command.accepted":
      return commanded(event.data.command);
    case "exceptions.set":
      return `set the exceptions that stop the script to: ${event.data.mode}`;
    case "breakpoints.set": {
      const lines = event.data.breakpoints.map(({ spec }) => spec.line).join(", ");
      const file = baseName(event.data.source);
      return lines ? `has breakpoints in ${file} at ${lines}` : `has no breakpoints in ${file}`;
    }
    default:
      return undefined;
  }
}

function commanded(command: SessionCommand): string | undefined {
  switch (command.kind) {
    case "resume":
      return moves[command.mode];
    case "pause":
      return "paused the script";
    case "disconnect":
      return "ended the session";
    case "setVariable":
      return `set ${command.name} to ${clip(command.value, 200)}`;
    case "evaluate":
      return command.context === "repl" ? `evaluated ${clip(command.expression, 200)}` : undefined;
    default:
      return undefined;
  }
}
