import { Option, type Command } from "commander";
import type { SimulatorOptions } from "../../../native-worker/instruments/simulator/index.js";
import { dialectNames } from "../../../native-worker/instruments/vendors/index.js";
import { port } from "../options.js";

export function addInstrumentCommands(program: Command): void {
  program
    .command("simulate-scope")
    .description("run a simulated oscilloscope that speaks SCPI on loopback")
    .addOption(
      new Option("--dialect <name>", "whose commands it takes")
        .choices(dialectNames)
        .default("rigol"),
    )
    .option("--port <port>", "0 takes a free one (default: the maker's own)", port)
    .option("--model <name>", 'a 12-bit model: DHO804 for rigol, "SDS824X HD" for siglent')
    .action(async (options: SimulatorOptions) => {
      const { startSimulator } =
        await import("../../../native-worker/instruments/simulator/index.js");
      const simulator = await startSimulator(options);
      for (const signal of ["SIGINT", "SIGTERM"])
        process.once(signal, () => void simulator.close());
      console.log(`Simulating ${simulator.identity}\nListening on ${simulator.address}`);
    });
}
