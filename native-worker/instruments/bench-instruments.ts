import { BrokerError } from "../../protocols/errors.js";
import type { Args, Result } from "../../protocols/operations/index.js";
import type { BenchCall, PluginContext } from "../plugin.js";
import { CaptureAnalyst } from "./analysis/index.js";
import { Instrument } from "./instrument.js";
import { deviceOperations, type DeviceOperation } from "./operations.js";
import { latestSearch } from "./search.js";
import { BUILT_IN, type InstrumentConfig, type instrumentsSettings } from "./settings.js";
import type { Simulator } from "./simulator/index.js";

/** A bench's instruments. A caller names one, and never gives an address. */
export class BenchInstruments {
  readonly #context: PluginContext<typeof instrumentsSettings>;
  readonly #instruments = new Map<string, Promise<Instrument>>();
  readonly #simulators: Simulator[] = [];
  readonly #analyst = new CaptureAnalyst();

  constructor(context: PluginContext<typeof instrumentsSettings>) {
    this.#context = context;
  }

  async run<N extends DeviceOperation>(
    operation: N,
    args: Args<N>,
    call: BenchCall,
  ): Promise<Result<N>> {
    const { instrument: wanted, bench: _bench, ...own } = args;
    const [name, config] = this.#choose(wanted);
    const opening = this.#instruments.get(name) ?? this.#open(name, config);
    this.#instruments.set(name, opening);
    const instrument = await opening;
    const answer = await instrument.during(() =>
      deviceOperations[operation](instrument, own, {
        ...call,
        bench: this.#context,
        analyst: this.#analyst,
      }),
    );
    return { instrument: name, simulated: instrument.isSimulated, ...answer } as Result<N>;
  }

  async close(): Promise<void> {
    // A search tells the log that it has ended, which it can do only while the link is open.
    const cancel = async (opening: Promise<Instrument>) => latestSearch(await opening)?.cancel();
    await Promise.allSettled([...this.#instruments.values()].map(cancel));
    await this.#analyst.close();
    await Promise.all(this.#simulators.map((simulator) => simulator.close()));
  }

  /** With no name, chooses the only instrument; a built-in simulator does not count beside a real one. */
  #choose(wanted: string | undefined): [string, InstrumentConfig] {
    const all = Object.entries(this.#context.config.instruments);
    const own = all.length > 1 ? all.filter(([name]) => name !== BUILT_IN) : all;
    const [chosen, ...others] =
      wanted === undefined ? own : all.filter(([name]) => name === wanted);
    if (chosen && others.length === 0) return chosen;

    const remedy =
      all.length > 0
        ? `Give instrument as one of: ${all.map(([name]) => name).join(", ")}.`
        : "Add one under `instruments` in the bench's configuration.";
    throw chosen
      ? new BrokerError("INVALID_ARGUMENT", "This bench has several instruments.", { remedy })
      : new BrokerError("NOT_FOUND", `This bench has no instrument${wanted ? ` ${wanted}` : ""}.`, {
          remedy,
        });
  }

  async #open(name: string, config: InstrumentConfig): Promise<Instrument> {
    if (config.simulate === undefined) return new Instrument(name, config, config.address ?? "");
    const { startSimulator } = await import("./simulator/index.js");
    const simulator = await startSimulator({
      dialect: config.simulate,
      signals: config.signals,
      port: 0,
    });
    this.#simulators.push(simulator);
    return new Instrument(name, config, simulator.address);
  }
}
