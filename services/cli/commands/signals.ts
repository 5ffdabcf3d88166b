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

function addOption(text: string, options: object = {}): object {
  const [, name, value] = /^(\w+)=(.+)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new InvalidArgumentError("Use a name and a value, such as baud=9600.");
  return { ...options, [name]: /^(-?\d|true$|false$|\{)/.test(value) ? jsonOr(value) : value };
}

/** A channel's name may begin with a digit. */
function jsonOr(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const busCommand = (program: Command, name: string): Command =>
  waveformCommand(program, name)
    .option("--protocol <name>", "the bus to decode: uart, i2c, spi, can or lin")
    .option("--options <name=value...>", "the bus's options, such as rx=D0 baud=9600", addOption);

const run =
  (action: "measure" | "plot" | "csv" | "decode") =>
  async (file: string, flags: WaveformFlags): Promise<void> =>
    (await import("../waveforms.js"))[action](file, flags);

export function addSignalCommands(program: Command): void {
  waveformCommand(program, "measure")
    .description("measure a waveform: levels, frequency, duty, rise and fall")
    .option("--json", "print the result of data_measure")
    .action(run("measure"));
  busCommand(program, "decode")
    .description("decode a serial bus, and print a line for each frame")
    .option("--address <n>", "only the I2C frames with this address, such as 0x68", number)
    .option("--id <n>", "only the CAN or LIN frames with this identifier", number)
    .option("--error [kind]", "only the frames with an error, or with one of this kind")
    .option("--json", "print the result of data_decode, a page on each line")
    .action(run("decode"));
  busCommand(program, "plot")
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
