// `scopebus replay`: a terminal debugger over a recording.
import { createInterface } from "node:readline";
import { BrokerError } from "../../../protocols/errors.js";
import type { Client, Input, Stop } from "../../client/index.js";
import { recordingArgs } from "../recordings.js";
import { printable } from "./render.js";
import { ReplayPrompt, TRUST } from "./replay-prompt.js";

export type ReplayFlags = Pick<Input<"session_replay">, "at" | "point" | "trust">;

/** Shows a prompt, and gives the line that is typed, or undefined at the end of the input. */
type Ask = (prompt: string) => Promise<string | undefined>;

const MAY_RUN = `To reach every statement, scopebus must run the script in this file, which can do whatever you can.
Run it? [y/N] `;

export async function stepThrough(client: Client, name: string, flags: ReplayFlags): Promise<void> {
  const { at, point } = flags;
  const recording = await recordingArgs(client, name);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const lines = terminal[Symbol.asyncIterator]();
  let isOpen = true;
  terminal.on("close", () => (isOpen = false));
  const ask: Ask = async (prompt) => {
    terminal.setPrompt(prompt);
    if (isOpen) terminal.prompt();
    else process.stdout.write(prompt);
    return (await lines.next()).value as string | undefined;
  };

  try {
    let { trust } = flags;
    let command: string | undefined;
    const isInDoubt = "file" in recording && !trust && (await couldBeRun(client, recording));
    if (isInDoubt) {
      const answer = (await ask(MAY_RUN))?.trim() ?? "";
      trust = /^y(es)?$/i.test(answer);
      // Commands that are piped in do not expect the question, so the first is not lost to it.
      if (!/^(y|yes|n|no|)$/i.test(answer)) command = answer;
      if (!trust) console.log(`Only the recorded stops are shown. ${TRUST}`);
    }
    const first = await client.call("session_replay", { ...recording, at, point, trust });
    const isUntrusted = isInDoubt && !trust;
    const shown: Stop = isUntrusted ? { ...first, warnings: undefined } : first;
    // A replay that nobody calls on or watches is closed.
    const watch = await client.watchSession(first.sessionId ?? "", { onEvent: () => undefined });
    await obey(new ReplayPrompt(client, shown, isUntrusted), ask, command);
    watch.stop();
    await client.call("debug_disconnect", { sessionId: first.sessionId });
  } finally {
    terminal.close();
  }
}

/** A file that is opened untrusted has a warning only if its run has points that it cannot reach. */
async function couldBeRun(client: Client, recording: { file: string }): Promise<boolean> {
  const { sessionId, warnings } = await client.call("session_replay", recording);
  await client.call("debug_disconnect", { sessionId });
  return warnings !== undefined;
}

async function obey(stepper: ReplayPrompt, ask: Ask, first: string | undefined): Promise<void> {
  console.log(`${await stepper.show()}\nType help to see the commands.`);
  const next = (): ReturnType<Ask> => ask("(replay) ");
  let last = "help";
  for (let typed = first ?? (await next()); typed !== undefined; typed = await next()) {
    last = typed.trim() || last;
    const [, name = "", argument = ""] = /^(\S+)\s*(.*)$/.exec(last) ?? [];
    if (["quit", "q", "exit"].includes(name)) return;
    const command = stepper.commands.find(({ names }) => names.includes(name));
    try {
      console.log(
        (await command?.run(argument)) ?? `There is no command ${printable(name)}. Type help.`,
      );
    } catch (error) {
      console.log(printable(stepper.explain(BrokerError.from(error))));
    }
  }
}
