import type { PluginFactory } from "../../plugin.js";
import type { Engine } from "../engine.js";
import { presetOf } from "./presets.js";
import { AdapterRun } from "./run.js";
import type { adapterSettings } from "./settings.js";

export const adapterPlugin: PluginFactory<typeof adapterSettings> = ({ config, roots }) => ({
  engines: Object.entries(config.adapters).map(([name, settings]): Engine => {
    const preset = presetOf(name, settings);
    return {
      name,
      kind: "adapter",
      // An adapter that is already listening has, as a rule, one program to debug.
      exclusive: settings.exclusive ?? preset.exclusive ?? settings.address !== undefined,
      takesUploads: settings.uploads ?? preset.uploads ?? false,
      needsDataFileArgument:
        preset.needsDataFileArgument && !JSON.stringify(settings.arguments).includes("${dataFile}"),
      create: (launch, emit) => new AdapterRun({ name, settings, preset, roots, launch, emit }),
    };
  }),
});
