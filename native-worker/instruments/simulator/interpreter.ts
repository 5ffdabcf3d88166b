import { setImmediate as nextTurn } from "node:timers/promises";
import { SIMULATED_SERIAL } from "../settings.js";
import {
  action,
  headerPattern,
  ignored,
  type Command,
  type Commands,
  type SimulatorDialect,
  type Reply,
} from "./commands.js";
import { ScpiFault, ScopeModel, type Traits } from "./model.js";
import type { Probes } from "./signals/index.js";

/** Runs a line at once, and gives the bytes that answer it, if any do. */
export type Connection = (line: string) => AsyncIterable<Buffer> | undefined;

export const MAX_LINE_CHARS = 4096;
/** A client's timer may fire a little early. */
const PACE_SLACK = 0.8;
/** If we stall before the first line, this many that were sent apart may reach us together. */
const FIRST_BURST = 10;

async function* bytesOf(replies: Reply[]): AsyncGenerator<Buffer> {
  const texts = replies.filter((reply) => typeof reply === "string");
  if (texts.length > 0) yield Buffer.from(`${texts.join(";")}\n`);
  for (const parts of replies.filter((reply) => typeof reply !== "string")) {
    // Loopback seldom pushes back, and the sessions that share this process must not wait.
    for await (const part of parts) yield await nextTurn(part);
  }
}

/** Runs lines of SCPI on one simulated scope. */
export class Interpreter {
  readonly identity: string;
  readonly traits: Traits;
  readonly #dialect: SimulatorDialect;
  readonly #model: string;
  readonly #probes: Probes;
  #scope!: ScopeModel;
  #commands: [RegExp, Command][] = [];

  constructor(dialect: SimulatorDialect, model: string, probes: Probes) {
    this.#dialect = dialect;
    this.#model = model;
    this.#probes = probes;
    this.traits = dialect.models[model] as Traits;
    const serial = SIMULATED_SERIAL + (this.traits.commandGapMs ? "-SLOW" : "");
    this.identity = [dialect.maker, model, serial, this.traits.firmware].join();
    this.#reset();
  }

  connect(): Connection {
    // The pace is judged over the whole connection, so that a stall of our own is not held against the client.
    const gapMs = PACE_SLACK * (this.traits.commandGapMs ?? 0);
    let readyAtMs: number | undefined;
    return (line) => {
      readyAtMs ??= performance.now() - FIRST_BURST * gapMs;
      if (performance.now() < readyAtMs) return undefined;
      readyAtMs += gapMs;
      const replies = this.run(line);
      return replies.length > 0 ? bytesOf(replies) : undefined;
    };
  }

  /** What goes wrong is put in the error queue and gets no reply, as on a real instrument. */
  run(line: string): Reply[] {
    let branch = "";
    return line.split(";").flatMap((unit) => {
      const [, header = "", mark, argument = ""] =
        /^([^\s?]*)(\?)?\s*(.*)$/s.exec(unit.trim()) ?? [];
      if (header === "") return [];
      // After a semicolon, a header goes on from the branch of the one before, if it can.
      const whole = this.#find(branch + header) ? branch + header : header;
      if (!header.startsWith("*")) branch = whole.replace(/[^:]*$/, "");
      try {
        return this.#execute(whole, mark !== undefined, argument);
      } catch (thrown) {
        if (!(thrown instanceof ScpiFault)) throw thrown;
        this.#scope.report(thrown);
        return [];
      }
    });
  }

  #find(header: string): [RegExp, Command] | undefined {
    return this.#commands.find(([pattern]) => pattern.test(header));
  }

  #execute(header: string, isQuery: boolean, argument: string): Reply[] {
    const [pattern, command] = this.#find(header) ?? [];
    const suffix = Number(pattern?.exec(header)?.[1]);
    if (isQuery && command?.query) return [command.query(suffix, argument)];
    if (isQuery || !command?.set) throw new ScpiFault(-113, "Undefined header");
    const result = command.set(argument, suffix);
    return command.answers ? [result as Reply] : [];
  }

  #reset(): void {
    const scope = (this.#scope = new ScopeModel(this.traits, this.#probes));
    const common: Commands = {
      "*IDN": { query: () => this.identity },
      "*RST": action(() => this.#reset()),
      "*CLS": action(() => scope.clearStatus()),
      "*ESR": { query: () => String(scope.takeEvents()) },
      "*OPC": { query: () => "1", set: () => undefined },
      "*WAI": ignored,
    };
    const all = { ...common, ...this.#dialect.commands(scope, this.#model) };
    this.#commands = Object.entries(all).map(([header, command]) => [
      headerPattern(header),
      command,
    ]);
  }
}
