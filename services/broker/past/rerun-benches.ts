// Whether a caller may have a run's script run again, and on which bench.
import { BrokerError, hasCode } from "../../../protocols/errors.js";
import { benchOf } from "../../../protocols/ids.js";
import { maySee } from "../../../protocols/model/access.js";
import { BENCH_ABI, compatibility } from "../../../protocols/wire/versions.js";
import { benchBusy, benchOffline } from "../../../statecharts/index.js";
import type { BenchLog } from "../benches/bench-log.js";
import type { Benches } from "../benches/benches.js";
import { checkMayRunCode, checkRole } from "../calls/authorize.js";
import type { Call } from "../calls/call.js";
import type { BrokerContext } from "../context.js";
import type { Recording } from "../replay/recording.js";
import type { Origin } from "../replay/recordings.js";
import { Past } from "./past.js";

export interface OpenedRun {
  recording: Recording;
  origin: Origin;
  /** The caller has said that the script of a recording file may be run. */
  trust?: boolean | undefined;
}

export function checkTrusted({ origin, trust }: OpenedRun): void {
  if (trust || !("file" in origin)) return;
  throw new BrokerError("FORBIDDEN", "The script in a recording file is not run unasked.", {
    remedy: "If you trust the file, open it again with session_replay and trust: true.",
  });
}

export function checkRepeatable({ timeline }: Recording): void {
  const { hasPoints, flaw, history } = timeline.run;
  const refuse = (why: string, remedy: string): never => {
    throw new BrokerError("NOT_RECORDED", `This run cannot be run again: ${why}.`, { remedy });
  };
  if (!hasPoints) {
    refuse(
      "its statements were not counted",
      "Launch the script on the virtual engine, which counts them. session_fork starts it afresh.",
    );
  }
  if (flaw)
    refuse(flaw, "Its recorded stops can still be replayed. session_fork starts it afresh.");
  if (history.lastPoint === 0) refuse("it has not stopped yet", "Stop it with debug_pause.");
}

export class RerunBenches {
  readonly #context: BrokerContext;
  readonly #benches: Benches;

  constructor(context: BrokerContext, benches: Benches) {
    this.#context = context;
    this.#benches = benches;
  }

  /** The run's past, for this call. Throws the reason if the caller cannot have it run again. */
  async open(call: Call, run: OpenedRun, timeoutMs?: number): Promise<Past> {
    checkRepeatable(run.recording);
    checkRole(call.caller, "operator", "Running a script again");
    checkTrusted(run);
    const { recording, origin } = run;
    const bench = await this.choose(call, recording);
    return new Past(this.#context, { recording, origin, call, bench, timeoutMs });
  }

  /** Like `open`, for a caller who can make do with what was recorded: it gives the reason. */
  find(call: Call, run: OpenedRun, timeoutMs?: number): Promise<Past | BrokerError> {
    return this.open(call, run, timeoutMs).catch((error: unknown) => {
      if (hasCode(error, "NOT_RECORDED", "FORBIDDEN", "BENCH_OFFLINE", "BENCH_BUSY")) return error;
      throw error;
    });
  }

  /** The run's own bench if it will do, since it has the files; else the first other that will. */
  async choose(call: Call, { timeline }: Recording): Promise<BenchLog> {
    const own = benchOf(timeline.sessionId);
    const visible = this.#context.access.benches().filter((name) => maySee(call.caller, name));
    let refusal: BrokerError | undefined;
    for (const name of visible.toSorted((a, b) => Number(b === own) - Number(a === own))) {
      const bench = await this.#benches.log(name);
      if (!this.#benches.ours(name)) await bench.journal.refresh();
      try {
        if (await this.#canRerun(call, bench)) return bench;
      } catch (error) {
        refusal ??= BrokerError.from(error);
      }
    }
    throw (
      refusal ??
      new BrokerError("BENCH_OFFLINE", "No bench that you may use can run a script again.", {
        remedy: "It takes a bench with the virtual engine of this release. See bench_list.",
      })
    );
  }

  /** Throws if the bench could, but not now or not for this caller. */
  async #canRerun({ caller }: Call, bench: BenchLog): Promise<boolean> {
    const {
      info,
      linkUp,
      lease,
      boots: [boot = ""],
    } = bench.state;
    if (!info?.engines.some(({ kind }) => kind === "virtual")) return false;
    if (compatibility(BENCH_ABI, info.abi) !== "ok") return false;
    checkMayRunCode(caller, bench);
    // The log takes seconds to notice a worker that has gone, and another bench may be ready.
    const isThere =
      linkUp && (await this.#context.dispatcher.reachesWorker({ bench: bench.name, boot }));
    if (!isThere) throw benchOffline(bench.name);
    const holder = this.#benches.ours(bench.name)?.leases.holder ?? lease.held?.user;
    if (holder !== undefined && holder !== caller.user) throw benchBusy(bench.name, holder);
    return true;
  }
}
