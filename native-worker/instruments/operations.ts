import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { BrokerError } from "../../protocols/errors.js";
import { KiB, MiB } from "../../protocols/limits.js";
import type { Args, Result } from "../../protocols/operations/index.js";
import { withScratchFile } from "../../protocols/runtime/scratch.js";
import { captureHead } from "../../services/signals/index.js";
import type { BenchCall, PluginContext } from "../plugin.js";
import { capture } from "./capture.js";
import { configure, readSettings } from "./configure.js";
import type { Instrument } from "./instrument.js";
import { asPng } from "./picture.js";
import type { ScpiClient } from "./scpi/client.js";

export type DeviceOperation =
  `device_${"status" | "configure" | "acquisition" | "capture" | "screenshot" | "scpi"}`;
type Answer<N extends DeviceOperation> = Omit<Result<N>, "instrument" | "simulated">;

interface DeviceCall extends BenchCall {
  bench: Pick<PluginContext, "files" | "folder">;
}

/** A result is logged, and as base64 this much still fits an agent's limit of 1 MiB. */
const MAX_INLINE_PICTURE_BYTES = 700 * KiB;
const MAX_RAW_BLOCK_BYTES = 64 * MiB;

export const deviceOperations: {
  [N in DeviceOperation]: (
    instrument: Instrument,
    args: Omit<Args<N>, "bench" | "instrument">,
    call: DeviceCall,
  ) => Promise<Answer<N>>;
} = {
  device_status: (instrument, _args, { signal }) =>
    instrument.turn(signal, async (scope) => ({
      identity: scope.identity,
      dialect: scope.dialect,
      readOnly: instrument.config.readOnly,
      state: await scope.driver.state(scope.scpi),
      settings: await readSettings(scope),
    })),

  device_configure(instrument, change, { signal }) {
    checkWritable(instrument);
    checkNotCapturing(instrument);
    return instrument.checkedTurn(signal, async (scope) => {
      await instrument.unread.beforeChange(scope);
      return configure(scope, change, instrument.config.limits);
    });
  },

  async device_acquisition(instrument, { action }, { signal }) {
    checkWritable(instrument);
    if (action !== "force") checkNotCapturing(instrument);
    return {
      state: await instrument.checkedTurn(signal, (scope) => instrument.unread.act(scope, action)),
    };
  },

  async device_capture(instrument, request, call) {
    if (request.mode !== "current") checkWritable(instrument);
    checkNotCapturing(instrument);
    instrument.isCapturing = true;
    const { header, codes } = await capture(instrument, request, call).finally(
      () => (instrument.isCapturing = false),
    );
    const { sampleCount, sampleIntervalS, startTimeS, channels, notes } = header;
    return {
      dataFile: await store(`${instrument.name}.capture`, [captureHead(header), ...codes], call),
      ...{ sampleCount, sampleIntervalS, startTimeS },
      channels: channels.map(({ name }) => name),
      ...(notes.length > 0 && { notes }),
    };
  },

  async device_screenshot(instrument, _args, call) {
    const png = asPng(
      await instrument.turn(call.signal, ({ driver, scpi }) => driver.screenshot(scpi)),
    );
    const file = await store(`${instrument.name}.png`, [png], call);
    if (png.length > MAX_INLINE_PICTURE_BYTES) return { file };
    return { file, image: { mimeType: "image/png", data: png.toString("base64") } };
  },

  async device_scpi(instrument, { command }, call) {
    checkRaw(instrument, command);
    checkNotCapturing(instrument);
    const reply = await instrument.checkedTurn(call.signal, ({ scpi }) => exchange(scpi, command));
    return Buffer.isBuffer(reply)
      ? { file: await store(`${instrument.name}.bin`, [reply], call) }
      : { reply };
  },
};

async function exchange(scpi: ScpiClient, command: string): Promise<string | Buffer | undefined> {
  if (!command.replace(/"[^"]*"/g, "").includes("?")) return void scpi.send(command);
  const replies = scpi.ask(command);
  return (await replies.isBlockNext()) ? replies.block(MAX_RAW_BLOCK_BYTES) : replies.line();
}

/** The bytes go by way of a file, which is hashed a piece at a time between other work. */
function store(name: string, parts: Buffer[], { bench }: DeviceCall): Promise<string> {
  return withScratchFile(join(bench.folder, "captures"), async (path) => {
    await writeFile(path, parts, { mode: 0o600 });
    return (await bench.files.putFile(name, path)).hash;
  });
}

function checkWritable({ name, config }: Instrument): void {
  if (!config.readOnly) return;
  throw new BrokerError("FORBIDDEN", `The instrument ${name} is read-only on this bench.`, {
    remedy: 'You may use device_status, device_screenshot, and device_capture with mode "current".',
  });
}

function checkNotCapturing({ name, isCapturing }: Instrument): void {
  if (!isCapturing) return;
  throw new BrokerError("BENCH_BUSY", `The instrument ${name} is in the middle of a capture.`, {
    remedy: "Wait for it, cancel it, or force its trigger with device_acquisition.",
  });
}

function checkRaw({ name, config }: Instrument, command: string): void {
  if (!config.allowRawScpi) {
    throw new BrokerError("FORBIDDEN", `Raw SCPI is off for the instrument ${name}.`, {
      remedy:
        "Use the other device_* operations, or set allowRawScpi for it in the bench's configuration.",
    });
  }
  if (/^[ -~]+$/.test(command)) return;
  throw new BrokerError("INVALID_ARGUMENT", "command must be one line of printable ASCII.", {
    remedy: "Part several commands with semicolons.",
  });
}
