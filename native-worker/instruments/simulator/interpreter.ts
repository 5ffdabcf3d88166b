import { SIMULATED_SERIAL } from "../settings.js";
import {
  action,
  headerPattern,
  type Command,
  type Commands,
  type SimulatorDialect,
  type Reply,
} from "./commands.js";
import { ScpiFault, ScopeModel } from "./model.js";
import type { Probes } from "./signals/index.js";

/** Runs lines of SCPI on one simulated scope. */
export class Interpreter {
  readonly identity: string;
  readonly #dialect: SimulatorDialect;
  readonly #model: string;
  readonly #probes: Probes;
  #scope!: ScopeModel;
  #commands: [RegExp, Command][] = [];

  constructor(dialect: SimulatorDialect, model: string, probes: Probes) {
    this.#dialect = dialect;
    this.#model = model;
    this.#probes = probes;
    this.identity = dialect.identity(model, SIMULATED_SERIAL);
    this.#reset();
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
    const scope = (this.#scope = new ScopeModel(this.#dialect, this.#probes));
    const common: Commands = {
      "*IDN": { query: () => this.identity },
      "*RST": action(() => this.#reset()),
      "*CLS": action(() => scope.clearStatus()),
      "*ESR": { query: () => String(scope.takeEvents()) },
      "*OPC": { query: () => "1", set: () => undefined },
      "*WAI": { set: () => undefined },
    };
    const all = { ...common, ...this.#dialect.commands(scope, this.#model) };
    this.#commands = Object.entries(all).map(([header, command]) => [
      headerPattern(header),
      command,
    ]);
  }
}
