import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withScratchFile } from "../../protocols/runtime/scratch.js";
import type { BenchCall, PluginContext } from "../plugin.js";
import type { CaptureAnalyst } from "./analysis/index.js";

/** A call on an instrument, with what the bench lends to it. */
export interface DeviceCall extends BenchCall {
  bench: Pick<PluginContext, "fetch" | "files" | "folder" | "report">;
  analyst: CaptureAnalyst;
}

/** The bytes go by way of a file, which is hashed a piece at a time between other work. */
export function store(name: string, parts: Buffer[], { bench }: DeviceCall): Promise<string> {
  return withScratchFile(join(bench.folder, "captures"), async (path) => {
    await writeFile(path, parts, { mode: 0o600 });
    return (await bench.files.putFile(name, path)).hash;
  });
}
