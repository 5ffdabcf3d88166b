import { BrokerError } from "../../../protocols/errors.js";
import type { FileRef } from "../../../protocols/model/files.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import { baseName } from "../../../protocols/text/paths.js";
import type { Analysis } from "../../signals/analyses/index.js";
import { withScratchFile } from "../../signals/scratch.js";
import type { Call, Handlers } from "../calls/call.js";
import type { FileStore } from "../store/files/store.js";
import { AnalysisThread, type Job } from "./analysis-thread.js";

/** The data_* operations, over stored files. */
export class DataService {
  readonly #analyst = new AnalysisThread();
  readonly #store: FileStore;
  readonly #folder: string;

  /** `folder` is for passing copies. */
  constructor(store: FileStore, folder: string) {
    this.#store = store;
    this.#folder = folder;
  }

  readonly handlers: Handlers = {
    data_measure: (args, call) => this.#analyse("data_measure", args, call),
    data_read: (args, call) => this.#analyse("data_read", args, call),
    data_spectrum: (args, call) => this.#analyse("data_spectrum", args, call),
    data_edges: (args, call) => this.#analyse("data_edges", args, call),
    data_plot: (args, call) => this.#analyse("data_plot", args, call),
    data_export: (args, call) => this.#export(args, call),
  };

  close(): Promise<void> {
    return this.#analyst.close();
  }

  #analyse<N extends Analysis>(operation: N, args: Args<N>, call: Call): Promise<Result<N>> {
    return this.#run({ operation, args, file: dataFileOf(call) }, call) as Promise<Result<N>>;
  }

  #export(args: Args<"data_export">, call: Call): Promise<Result<"data_export">> {
    const file = dataFileOf(call);
    return withScratchFile(this.#folder, async (output) => {
      const span = await this.#run({ operation: "data_export", args, file, output }, call);
      const { hash } = await this.#store
        .filesOf(call.caller.user)
        .putFile(baseName(file.path).replace(/(\.\w+)?$/, ".csv"), output);
      return { ...span, dataFile: hash } as Result<"data_export">;
    });
  }

  async #run(job: Job, { signal }: Call): Promise<object | undefined> {
    return (
      (await this.#analyst.run(job, signal)) ??
      withScratchFile(this.#folder, async (copy) => {
        await this.#store.unchecked.getFile(job.file.hash, copy);
        return this.#analyst.run({ ...job, copy }, signal);
      })
    );
  }
}

function dataFileOf({ attached }: Call): FileRef {
  const { dataFile } = attached.files;
  if (dataFile) return dataFile;
  throw new BrokerError("INVALID_ARGUMENT", "The call came without its dataFile.", {
    remedy: "Make it with a scopebus client, which stores the file first.",
  });
}
