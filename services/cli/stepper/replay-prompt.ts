// `scopebus replay`: a terminal debugger over a recording.
import { createInterface } from "node:readline";
import { BrokerError } from "../../../protocols/errors.js";
import { withShellCalls } from "../../../protocols/operations/shell-calls.js";
import type { BreakpointSpec } from "../../../protocols/model/breakpoints.js";
import { baseName, matchPath } from "../../../protocols/text/paths.js";
import { plainReport } from "../../../protocols/text/report-markup.js";
import type { Client, Stop } from "../../client/index.js";
import { recordingArgs } from "../recordings.js";
import { table } from "../table.js";
import { printable, renderSource, renderStop, renderVariables } from "./render.js";

type MoveName =
  `debug_${"continue" | "reverse_continue" | `step_${"over" | "into" | "out" | "back"}`}`;

interface StepperCommand {
  names: string[];
  usage?: string;
  does: string;
  run(argument: string): Promise<string> | string;
}

class ReplayPrompt {
  readonly #client: Client;
  readonly #session: { sessionId: string | undefined };
  readonly #breakpoints = new Map<string, BreakpointSpec[]>();
  #stop: Stop;

  readonly commands: StepperCommand[] = [
    this.#moving(["next", "n"], "debug_step_over", "Step over"),
    this.#moving(["step", "s"], "debug_step_into", "Step into"),
    this.#moving(["out", "finish"], "debug_step_out", "Step out"),
    this.#moving(["back", "rs"], "debug_step_back", "Step back"),
    this.#moving(["continue", "c"], "debug_continue", "Run to a breakpoint"),
    this.#moving(["reverse", "rc"], "debug_reverse_continue", "Run backwards to a breakpoint"),
    { names: ["goto", "g"], usage: "SEQ", does: "Go to an event", run: (seq) => this.#seek(seq) },
    {
      names: ["break", "b"],
      usage: "[FILE:]LINE [if CONDITION]",
      does: "Set or remove a breakpoint",
      run: (place) => this.#toggle(place),
    },
    {
      names: ["print", "p"],
      usage: "EXPRESSION",
      does: "Show a recorded value",
      run: (text) => this.#print(text),
    },
    {
      names: ["history"],
      usage: "NAME",
      does: "List a variable's changes",
      run: (name) => this.#history(name),
    },
    {
      names: ["locals"],
      does: "Show the locals",
      run: () => renderVariables(this.#stop.locals ?? []),
    },
    { names: ["stack", "bt"], does: "Show the stack", run: () => this.#stack() },
    { names: ["list", "l"], does: "Show more of the source", run: () => this.#list() },
    { names: ["output"], does: "Show what had been printed", run: () => this.#output() },
    {
      names: ["help", "h", "?"],
      does: "Show this. An empty line repeats; quit leaves",
      run: () => this.#help(),
    },
  ];

  constructor(client: Client, first: Stop) {
    this.#client = client;
    this.#stop = first;
    this.#session = { sessionId: first.sessionId };
  }

  async show(stop = this.#stop): Promise<string> {
    this.#stop = stop;
    return renderStop(stop, await this.#source());
  }

  /** The broker's remedies name its tools, which cannot be typed here. */
  explain({ message, code, remedy }: BrokerError): string {
    const isAtEnd = code === "NO_SESSION" && this.#stop.state !== "paused";
    return `${message} [${code}]\n${isAtEnd ? "Go to a stop with back, reverse or goto." : withShellCalls(remedy)}`;
  }

  #moving(names: string[], operation: MoveName, does: string): StepperCommand {
    return {
      names,
      does,
      run: async () => this.show(await this.#client.call(operation, this.#session)),
    };
  }

  async #seek(seq: string): Promise<string> {
    if (!/^\d+$/.test(seq)) return "Give an event's number, as in: goto 12";
    return this.show(await this.#client.call("replay_seek", { ...this.#session, at: Number(seq) }));
  }

  async #source(): Promise<string | undefined> {
    const source = this.#stop.frames?.[0]?.source;
    if (source === undefined) return undefined;
    const read = this.#client.call("debug_source", { ...this.#session, source });
    return read.then(
      ({ text }) => text,
      () => undefined,
    );
  }

  async #list(): Promise<string> {
    const source = await this.#source();
    return source === undefined
      ? "There is no source here."
      : renderSource(source, this.#stop.frames?.[0]?.line ?? 1, 10);
  }

  async #toggle(place: string): Promise<string> {
    const [, file, digits, condition] = /^(?:(.+):)?(\d+)(?:\s+if\s+(.+))?$/.exec(place) ?? [];
    if (digits === undefined) return "Give a line, as in: break 12, or break main.ts:12 if i > 3";
    const line = Number(digits);
    const { program, sources } = await this.#client.call("session_describe", this.#session);
    const named = file ?? this.#stop.frames?.[0]?.source ?? program;
    const source = matchPath(named, sources) ?? named;
    const before = this.#breakpoints.get(source) ?? [];
    const others = before.filter((spec) => spec.line !== line);
    const removing = others.length < before.length && condition === undefined;
    const lines = removing ? others : [...others, { line, condition }];
    const { breakpoints } = await this.#client.call("debug_set_breakpoints", {
      ...this.#session,
      source,
      lines,
    });
    this.#breakpoints.set(source, lines);
    if (removing) return `Removed the breakpoint on line ${line}.`;
    return breakpoints.at(-1)?.message ?? `Breakpoint on line ${line}.`;
  }

  async #print(expression: string): Promise<string> {
    if (expression === "") return "Give an expression, as in: print total";
    return printable(
      (await this.#client.call("debug_evaluate", { ...this.#session, expression })).result,
    );
  }

  async #history(variable: string): Promise<string> {
    if (variable === "") return "Give a variable's name, as in: history total";
    const { changes, hasMore } = await this.#client.call("session_history", {
      ...this.#session,
      variable,
    });
    const rows = changes.map(({ seq, source, line, value }) => [
      `event ${seq}`,
      `${baseName(source)}:${line}`,
      value,
    ]);
    return (
      printable(table(rows) + (hasMore ? "\n…" : "")) || `No value of ${variable} was recorded.`
    );
  }

  async #stack(): Promise<string> {
    const { frames } = await this.#client.call("debug_stack_trace", this.#session);
    return printable(
      table(frames.map(({ name, source, line }) => [name, `${baseName(source)}:${line}`])),
    );
  }

  async #output(): Promise<string> {
    let text = "";
    for (let page = { nextCursor: 0, hasMore: true }; page.hasMore;) {
      const read = await this.#client.call("debug_read_output", {
        ...this.#session,
        cursor: page.nextCursor,
        limit: 10_000,
      });
      text += read.entries.map((entry) => entry.text).join("");
      page = read;
    }
    return printable(plainReport(text).trimEnd()) || "Nothing had been printed.";
  }

  #help(): string {
    return table(
      this.commands.map(({ names, usage = "", does }) => [`${names.join(", ")} ${usage}`, does]),
    );
  }
}

export async function stepThrough(client: Client, recording: string, at?: number): Promise<void> {
  const first = await client.call("session_replay", {
    ...(await recordingArgs(client, recording)),
    at,
  });
  const stepper = new ReplayPrompt(client, first);
  console.log(`${await stepper.show()}\nType help to see the commands.`);

  // A replay that nobody calls on or watches is closed.
  const watch = await client.watchSession(first.sessionId ?? "", { onEvent: () => undefined });

  const terminal = createInterface({
    input: process.stdin,
    output: process.stdout,
    prompt: "(replay) ",
  });
  let [last, isOpen] = ["help", true];
  terminal.on("close", () => (isOpen = false)).prompt();
  for await (const typed of terminal) {
    last = typed.trim() || last;
    const [, name = "", argument = ""] = /^(\S+)\s*(.*)$/.exec(last) ?? [];
    if (["quit", "q", "exit"].includes(name)) break;
    const command = stepper.commands.find(({ names }) => names.includes(name));
    try {
      console.log(
        command
          ? await command.run(argument)
          : `There is no command ${printable(name)}. Type help.`,
      );
    } catch (error) {
      console.log(printable(stepper.explain(BrokerError.from(error))));
    }
    if (isOpen) terminal.prompt();
  }
  terminal.close();
  watch.stop();
  await client.call("debug_disconnect", { sessionId: first.sessionId });
}
