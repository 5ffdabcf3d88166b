import type { instrumentsSettings } from "./settings.js";
import type { Args, Result } from "../../protocols/operations/index.js";
import type { BenchCall, PluginFactory } from "../plugin.js";
import type { DeviceOperation } from "./operations.js";
import type { BenchInstruments } from "./bench-instruments.js";

/** Loads no driver, and starts no simulator, until an instrument is used. */
export const instrumentsPlugin: PluginFactory<typeof instrumentsSettings> = (context) => {
  let instruments: Promise<BenchInstruments> | undefined;
  const handler =
    <N extends DeviceOperation>(operation: N) =>
    async (args: Args<N>, call: BenchCall): Promise<Result<N>> => {
      instruments ??= import("./bench-instruments.js").then(
        ({ BenchInstruments }) => new BenchInstruments(context),
      );
      return (await instruments).run(operation, args, call);
    };
  return {
    instruments: Object.entries(context.config.instruments).map(([name, { simulate }]) => ({
      name,
      simulated: simulate !== undefined,
    })),
    operations: {
      device_status: handler("device_status"),
      device_configure: handler("device_configure"),
      device_acquisition: handler("device_acquisition"),
      device_autoscale: handler("device_autoscale"),
      device_capture: handler("device_capture"),
      device_screenshot: handler("device_screenshot"),
      device_scpi: handler("device_scpi"),
      device_test: handler("device_test"),
    },
    close: async () => (await instruments)?.close(),
  };
};
