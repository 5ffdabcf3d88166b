import { Option, type Command } from "commander";
import type { SimulatorOptions } from "../../../native-worker/instruments/simulator/index.js";
import { transports } from "../../../native-worker/instruments/transports/index.js";
import { dialectNames } from "../../../native-worker/instruments/vendors/index.js";
import { endpointOptions, withClient, type EndpointFlags } from "../connect.js";
import type { TestFlags } from "../instrument-test.js";
import { port, repeated, wholeNumber } from "../options.js";

export function addInstrumentCommands(program: Command): void {
  const instrument = program.command("instrument").description("work with a bench's oscilloscope");
  endpointOptions(instrument.command("test <name>"))
    .description("try each command of its driver on its calibration signal, and save a transcript")
    .option("--bench <name>", "its bench, if there are several")
    .option("--channel <number>", "the channel on the calibration terminal", wholeNumber(1, 8), 1)
    .option("--out <file>", "the transcript's path (default: NAME.transcript.jsonl)")
    .action(async (name: string, flags: EndpointFlags & TestFlags) => {
      const { testInstrument } = await import("../instrument-test.js");
      process.exitCode = await withClient(flags, (client) => testInstrument(client, name, flags));
    });

  program
    .command("simulate-scope")
    .description("run a simulated oscilloscope that speaks SCPI on loopback")
    .addOption(
      new Option("--dialect <name>", "whose commands it takes")
        .choices(dialectNames)
        .default("rigol"),
    )
    .addOption(
      new Option("--transport <name>", "a raw socket, or VXI-11")
        .choices(transports.map(({ name }) => name))
        .default("tcp"),
    )
    .option(
      "--port <port>",
      "0 takes a free one (default: the maker's own, or 111 for VXI-11)",
      port,
    )
    .option("--model <name>", "one of the dialect's models, such as DHO804 for rigol")
    .option(
      "--signal <signal>",
      'for the next channel: a waveform file, or a kind with any options, as "uart,baud=9600"; repeatable',
      repeated,
    )
    .action(async ({ signal: given, ...options }: SimulatorOptions & { signal?: string[] }) => {
      const { signalsIn, startSimulator } =
        await import("../../../native-worker/instruments/simulator/index.js");
      const simulator = await startSimulator({ ...options, signals: signalsIn(given) });
      for (const signal of ["SIGINT", "SIGTERM"])
        process.once(signal, () => void simulator.close());
      console.log(`Simulating ${simulator.identity}\nListening on ${simulator.address}`);
    });
}
