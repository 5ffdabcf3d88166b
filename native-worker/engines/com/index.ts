import type { PartFactory } from "../../part.js";

export const comPart: PartFactory = async (context) =>
  process.platform === "win32" ? (await import("./windows-part.js")).windowsPart(context) : {};

/** What the `scopebus com` commands use. */
export const loadComTools = (): Promise<typeof import("./probe.js")> => import("./probe.js");
