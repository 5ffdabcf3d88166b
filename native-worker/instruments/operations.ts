import { BrokerError } from "../../protocols/errors.js";
import { KiB, MiB } from "../../protocols/limits.js";
import type { Args, OperationName, Result } from "../../protocols/operations/index.js";
import { autoscale } from "./autoscale/index.js";
import { capture } from "./capture.js";
import { change } from "./change.js";
import { readSettings } from "./configure.js";
import { store, type DeviceCall } from "./device-call.js";
import { checkNotCapturing, checkRaw, checkWritable, occupy } from "./guards.js";
import type { Instrument } from "./instrument.js";
import { keep } from "./keep.js";
import { asPng } from "./picture.js";
import type { ScpiClient } from "./scpi/client.js";
import { latestSearch, Search } from "./search.js";
import { selfTest } from "./self-test/index.js";

export type DeviceOperation = Extract<OperationName, `device_${string}`>;
type Answer<N extends DeviceOperation> = Omit<Result<N>, "instrument" | "simulated">;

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
  device_status: (instrument, _args, call) =>
    instrument.turn(call.signal, async (scope) => ({
      identity: scope.identity,
      dialect: scope.dialect,
      readOnly: instrument.config.readOnly,
      state: await scope.driver.state(scope.scpi),
      settings: await readSettings(scope),
      until: latestSearch(instrument)?.tell(call),
    })),

  device_configure(instrument, wanted, { signal }) {
    checkWritable(instrument);
    checkNotCapturing(instrument);
    return change(instrument, wanted, signal);
  },

  async device_acquisition(instrument, { action }, call) {
    checkWritable(instrument);
    const search = latestSearch(instrument);
    const cancelling = action === "stop" && search?.isRunning ? search : undefined;
    await cancelling?.cancel();
    if (action !== "force") checkNotCapturing(instrument);
    const state = await instrument.checkedTurn(call.signal, (scope) =>
      instrument.unread.act(scope, action),
    );
    return { state, until: cancelling?.tell(call) };
  },

  device_autoscale(instrument, { channels }, call) {
    checkWritable(instrument);
    return occupy(instrument, () => autoscale(instrument, channels, call));
  },

  async device_capture(instrument, request, call) {
    const { mode, settings, until, timeoutMs } = request;
    if (mode !== "current") checkWritable(instrument);
    else if (settings ?? until) throw oldRecord();
    const apply = async (wanted = settings): Promise<Answer<"device_capture">["adjusted"]> =>
      wanted && (await change(instrument, wanted, call.signal)).adjusted;
    if (!until) {
      const [adjusted, taken] = await occupy(instrument, async () => {
        return [await apply(), await capture(instrument, request, call)] as const;
      });
      return { ...(await keep(instrument, taken, call)), adjusted };
    }
    const earlier = latestSearch(instrument);
    if (earlier?.answers({ ...request, until }, call)) return earlier.wait(timeoutMs, call);
    // Even with no settings, this refuses to search past a record that nobody has read.
    const adjusted = await occupy(instrument, () => apply(settings ?? {}));
    const search = new Search(instrument, { ...request, until }, call);
    return { ...(await search.wait(timeoutMs, call)), ...(settings && { adjusted }) };
  },

  device_test(instrument, { channel }, call) {
    checkWritable(instrument);
    return occupy(instrument, () => selfTest(instrument, channel, call));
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

const oldRecord = (): BrokerError =>
  new BrokerError(
    "INVALID_ARGUMENT",
    'The mode "current" reads a record that has been made already, so it takes no settings and no until.',
    { remedy: 'Use the mode "single" or "force".' },
  );
