import { InvalidArgumentError, type Command } from "commander";
import { endpointOptions } from "../connect.js";
import type { WaveformFlags } from "../waveforms.js";

function number(text: string): number {
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Use a number, such as 0.002 or 1e-6.");
}

const waveformCommand = (program: Command, name: string): Command =>
  endpointOptions(
    program
      .command(name)
      .argument("<file>", "a CSV, TSV or WAV file, or the sha256:… handle of a capture")
      .option("--channel <name>", "only this channel, by name or number")
      .option("--from-s <seconds>", "start at this time", number)
      .option("--to-s <seconds>", "end at this time", number)
      .option(
        "--sample-interval-s <seconds>",
        "the time between samples, whatever the file says",
        number,
      )
      .option("--time-column <n>", "the column of times, from 1; 0 for none", number)
      .option("--decimal <mark>", "the decimal mark: . or ,")
      .option("--segment <n>", "which acquisition of several, from 1", number),
  );

const run =
  (action: "measure" | "plot" | "csv") =>
  async (file: string, flags: WaveformFlags): Promise<void> =>
    (await import("../waveforms.js"))[action](file, flags);

export function addSignalCommands(program: Command): void {
  waveformCommand(program, "measure")
    .description("measure a waveform: levels, frequency, duty, rise and fall")
    .option("--json", "print the result of data_measure")
    .action(run("measure"));
  waveformCommand(program, "plot")
    .description("plot a waveform as a PNG")
    .option(
      "-o, --output <file>",
      "where to write it (default: the waveform's name with .png, here)",
    )
    .action(run("plot"));
  waveformCommand(program, "csv")
    .description("export a waveform as plain CSV, in seconds and volts")
    .option("-o, --output <file>", "where to write it (default: standard output)")
    .action(run("csv"));
}
