import type { PluginFactory } from "../../plugin.js";

export const comPart: PluginFactory = async (context) =>
  process.platform === "win32" ? (await import("./windows-part.js")).windowsPart(context) : {};

/** What the `scopebus com` commands use. */
export const loadComTools = (): Promise<typeof import("./probe.js")> => import("./probe.js");
