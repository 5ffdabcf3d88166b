import type { PluginFactory } from "../../plugin.js";
import type { comSettings } from "./settings.js";

export const comPlugin: PluginFactory<typeof comSettings> = async (context) =>
  process.platform === "win32" ? (await import("./windows-plugin.js")).windowsPlugin(context) : {};

/** What the `scopebus com` commands use. */
export const loadComTools = (): Promise<typeof import("./probe.js")> => import("./probe.js");
