// Commands typed in the debug console, for what the protocol has no request for.
import { describeControl } from "../../protocols/events/wording.js";
import { BrokerError } from "../../protocols/errors.js";
import { parseSeekPlace, SEEK_USAGE } from "../../protocols/text/seek-place.js";
import type { Debuggee } from "./debuggee.js";
import { click, describeDialog, dismiss, fill, openDialog } from "./dialogs.js";

interface ConsoleCommand {
  takes?: string;
  does: string;
  run(debuggee: Debuggee, words: string, frameId?: number): string | Promise<string>;
}

const commands: Record<string, ConsoleCommand> = {
  take: { does: "Take control of the session", run: (debuggee) => setControl(debuggee, true) },
  release: { does: "Hand control back", run: (debuggee) => setControl(debuggee, false) },
  who: { does: "Show the session, who has control, and everyone's breakpoints", run: who },
  dialog: {
    does: "Show the open dialog",
    run: async (debuggee) => describeDialog(await openDialog(debuggee)),
  },
  fill: { takes: "FIELD TEXT", does: "Type into a field, or choose from a list", run: fill },
  click: { takes: "BUTTON", does: "Click a button or a check box", run: click },
  ok: { does: "Close the dialog with OK", run: (debuggee) => dismiss(debuggee, "ok") },
  cancel: { does: "Close the dialog with Cancel", run: (debuggee) => dismiss(debuggee, "cancel") },
  back: {
    takes: "[over|out]",
    does: "Go back one statement, over a call, or out of one",
    run: back,
  },
  rewind: {
    does: "Run backwards to a breakpoint",
    run: (debuggee) => debuggee.travel("debug_reverse_continue", {}).then(() => ""),
  },
  seek: {
    takes: "PLACE",
    does: `Go to a statement: ${SEEK_USAGE}`,
    run: (debuggee, words) =>
      debuggee.travel("replay_seek", parseSeekPlace(".seek", words)).then(() => ""),
  },
  write: {
    takes: "EXPRESSION",
    does: "Go back to the statement that last wrote a value",
    run: (debuggee, expression, frameId) =>
      debuggee.travel("debug_last_write", { expression, frameId }).then(() => ""),
  },
  record: { takes: "on|off", does: "Record each statement, from the next move on", run: record },
  help: { does: "List these commands", run: help },
};

/** No language that we debug begins an expression with a dot and a letter. */
export const isConsoleCommand = (line: string): boolean => /^\s*\.[a-z]/i.test(line);

export async function runConsoleCommand(
  debuggee: Debuggee,
  line: string,
  frameId?: number,
): Promise<string> {
  const [, name = "", words = ""] = /^\s*\.(\S+)\s*(.*)$/s.exec(line) ?? [];
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (command) return command.run(debuggee, words.trimEnd(), frameId);
  throw new BrokerError("INVALID_ARGUMENT", `There is no command .${name}.`, {
    remedy: "Type .help to list them.",
  });
}

function help(): string {
  return Object.entries(commands)
    .map(([name, { takes = "", does }]) => `.${name} ${takes}`.padEnd(19) + does)
    .join("\n");
}

function oneOf<Word extends string>(typed: string, ...words: Word[]): Word {
  const word = words.find((each) => each === typed);
  if (word !== undefined) return word;
  throw new BrokerError("INVALID_ARGUMENT", `The command takes ${words.join(" or ")}.`, {
    remedy: "Type .help to list the commands.",
  });
}

async function back(debuggee: Debuggee, word: string): Promise<string> {
  await debuggee.travel("debug_step_back", { mode: word ? oneOf(word, "over", "out") : "into" });
  return "";
}

function record(debuggee: Debuggee, word: string): string {
  const isOn = oneOf(word, "on", "off") === "on";
  if (debuggee.can("timeTravel")) return "Every statement of this run can be reached already.";
  if (!debuggee.can("recordSteps")) return "This session cannot record statements.";
  debuggee.recordSteps = isOn;
  return `Recording is ${word} from the next move.`;
}

async function setControl(debuggee: Debuggee, control: boolean): Promise<string> {
  const { controller } = await debuggee.call("session_attach", { control });
  return `In control: ${controller === debuggee.context.client.id ? "you" : (controller ?? "nobody")}`;
}

async function who({ context: { client }, sessionId }: Debuggee): Promise<string> {
  const session = await client.call("session_describe", { sessionId });
  return [
    `${sessionId} (${session.state}) runs ${session.program}. You are ${client.id}.`,
    describeControl(session.controller, client.id),
    ...session.breakpoints.map(({ owner, source, line }) => `  ${source}:${line} (${owner})`),
  ].join("\n");
}
