// The log of who used the server's disk, and the guard of the paths that a bench opens there.
import { BrokerError, hasCode } from "../../../protocols/errors.js";
import type { DiskUse } from "../../../protocols/model/access.js";
import { checkGranted, withUseLogged } from "../../../protocols/runtime/roots.js";
import { sharesKeys } from "../../../statecharts/index.js";
import type { OwnedBench } from "../benches/owned-bench.js";
import { isTooOldToSay } from "./authorize.js";
import type { Call, Handlers } from "./call.js";
import type { BrokerContext } from "../context.js";

export class ServerDisk {
  readonly handlers = {
    disk_log: async ({ refused, ...use }, call) => {
      await this.#log(call, use, refused);
      return { ok: true };
    },
  } satisfies Handlers;

  readonly #context: BrokerContext;

  constructor(context: BrokerContext) {
    this.#context = context;
  }

  /** A bench that shares the lab's keys is on the server's disk. Any other has its own roots. */
  async admit(call: Call, bench: OwnedBench, use: DiskUse): Promise<void> {
    if (!sharesKeys(bench)) return;
    const { user: name, role } = call.caller;
    const granted = checkGranted(use.path, {
      name,
      role,
      roots: this.#context.access.rootsOf(name),
    });
    try {
      await withUseLogged(granted, (refused) => this.#log(call, use, refused));
    } catch (error) {
      if (!hasCode(error, "FORBIDDEN") || !isTooOldToSay(bench)) throw error;
      const upgrade = "Upgrade scopebus on the bench: its worker cannot say whose disk it is on.";
      throw new BrokerError(error.code, error.message, { remedy: `${upgrade} ${error.remedy}` });
    }
  }

  #log({ author, bench }: Call, use: DiskUse, refused: boolean): Promise<unknown> {
    const type = refused ? "disk.refused" : "disk.used";
    return this.#context.system.append({ type, data: { ...use, bench }, ...author });
  }
}
