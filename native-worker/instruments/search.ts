// device_capture with `until`. The search goes on when its call has ended, and tells the log how it ends.
import { setTimeout as delay } from "node:timers/promises";
import { BrokerError, hasCode } from "../../protocols/errors.js";
import type { SearchState, Until } from "../../protocols/model/search.js";
import type { StoredCapture } from "../../protocols/operations/device.js";
import type { Args } from "../../protocols/operations/index.js";
import { Condition, retryUntil } from "../../protocols/runtime/async.js";
import { capture, type Capture } from "./capture.js";
import type { DeviceCall } from "./device-call.js";
import { occupy } from "./guards.js";
import type { Instrument } from "./instrument.js";
import { keep } from "./keep.js";

export type SearchRequest = Omit<Args<"device_capture">, "bench" | "instrument"> & { until: Until };

/** One bad reply must not end a night's search, but a scope that has gone must. */
const MAX_FAULTS_IN_A_ROW = 5;
const PAUSE_AFTER_FAULT_MS = 1000;
const PROGRESS_EVERY_MS = 2000;

const userOf = ({ client }: DeviceCall): string | undefined => client?.split("/")[0];

/** Two calls with the same key ask for the same search. */
const keyOf = ({ timeoutMs: _wait, ...request }: SearchRequest, call: DeviceCall): string =>
  JSON.stringify([userOf(call), request, call.files]);

const latestSearches = new WeakMap<Instrument, Search>();

export const latestSearch = (instrument: Instrument): Search | undefined =>
  latestSearches.get(instrument);

export class Search {
  /** Resolves when the search is over, however it ends. */
  readonly ended: Promise<void>;

  readonly #instrument: Instrument;
  readonly #request: SearchRequest;
  readonly #call: DeviceCall;
  readonly #key: string;
  readonly #cancel = new AbortController();
  readonly #changed = new Condition();
  readonly #startMs = performance.now();
  #tally: Pick<SearchState, "captures" | "skipped" | "error"> = { captures: 0 };
  #end: SearchState | undefined;
  #hit: StoredCapture | undefined;
  /** Its user has been told how it ended. */
  #isTold = false;

  constructor(instrument: Instrument, request: SearchRequest, call: DeviceCall) {
    this.#instrument = instrument;
    this.#request = request;
    this.#key = keyOf(request, call);
    this.#call = { ...call, signal: this.#cancel.signal, progress: () => undefined };
    latestSearches.set(instrument, this);
    this.ended = call.outlast(this.#cancel, () => this.#run());
  }

  get isRunning(): boolean {
    return this.#end === undefined;
  }

  /** The same request again waits for this search, or fetches the end that its user has missed. */
  answers(request: SearchRequest, call: DeviceCall): boolean {
    return !this.#isTold && keyOf(request, call) === this.#key;
  }

  tell(call: DeviceCall): SearchState {
    this.#isTold ||= !this.isRunning && !call.signal.aborted && userOf(call) === userOf(this.#call);
    return this.#end ?? this.#stateAs("searching");
  }

  /** A caller that gives up, or goes away, ends only its own wait. */
  async wait(
    timeoutMs: number,
    call: DeviceCall,
  ): Promise<Partial<StoredCapture> & { until: SearchState }> {
    const progress = setInterval(
      () => call.progress({ done: this.#tally.captures, message: "Searching" }),
      PROGRESS_EVERY_MS,
    );
    await this.#changed.until(() => !this.isRunning, timeoutMs, call.signal);
    clearInterval(progress);
    const until = this.tell(call);
    if (until.state === "failed" && until.error) throw BrokerError.fromWire(until.error);
    return { ...this.#hit, until };
  }

  async cancel(): Promise<void> {
    this.#cancel.abort();
    await this.ended;
  }

  async #run(): Promise<void> {
    const { id: commandId, bench, signal } = this.#call;
    const instrument = this.#instrument;
    bench.report({ type: "search.started", data: { commandId, instrument: instrument.name } });
    const end = await occupy(instrument, () => this.#search()).catch((thrown: unknown) =>
      signal.aborted
        ? this.#stateAs("cancelled")
        : { ...this.#stateAs("failed"), error: BrokerError.from(thrown).toWire() },
    );
    // A record that came as the search was cancelled is unwanted, and must not hold up the next call.
    if (end.state === "cancelled") instrument.unread.forget();
    this.#end = end;
    bench.report({
      type: "search.ended",
      data: { commandId, instrument: instrument.name, ...end },
    });
    this.#changed.notify();
  }

  async #search(): Promise<SearchState> {
    const { analyst, bench, files, signal } = this.#call;
    const reference = files["until.reference"];
    const until = {
      ...this.#request.until,
      reference: reference && (await bench.fetch(reference)),
    };
    const giveUpAt = this.#startMs + 1000 * until.maxS;
    while (this.#tally.captures < (until.maxCaptures ?? Infinity)) {
      const taken = await this.#next(giveUpAt);
      if (!taken) break;
      const isFirst = ++this.#tally.captures === 1;
      // What cannot be judged at first is a wrong argument. Later it is, say, a bus that was idle.
      const finding = await analyst.run("judge", taken, until, signal).catch((thrown: unknown) => {
        if (isFirst || !hasCode(thrown, "INVALID_ARGUMENT")) throw thrown;
        this.#skip(thrown);
      });
      if (!finding) continue;
      const hit = { ...this.#stateAs("hit"), ...finding };
      this.#hit = await this.#keep(taken);
      return { ...hit, dataFile: this.#hit.dataFile };
    }
    return this.#stateAs("gave-up");
  }

  /** Undefined once the search's time is up. */
  async #next(giveUpAt: number): Promise<Capture | undefined> {
    for (let faults = 1; performance.now() < giveUpAt; faults++) {
      try {
        const timeoutMs = giveUpAt - performance.now();
        return await capture(this.#instrument, { ...this.#request, timeoutMs }, this.#call);
      } catch (thrown) {
        if (hasCode(thrown, "TIMEOUT") && performance.now() >= giveUpAt) break;
        const mayPass = hasCode(thrown, "INSTRUMENT_ERROR") && this.#tally.captures > 0;
        if (!mayPass || faults === MAX_FAULTS_IN_A_ROW) throw thrown;
        this.#skip(thrown);
        await delay(PAUSE_AFTER_FAULT_MS * (faults - 1), undefined, { signal: this.#call.signal });
      }
    }
    return undefined;
  }

  /** A hit waits on the bench for as long as the link is lost. */
  #keep(taken: Capture): Promise<StoredCapture> {
    const retryIf = (thrown: unknown): boolean =>
      hasCode(thrown, "BROKER_UNAVAILABLE", "STORE_UNAVAILABLE") && !this.#call.signal.aborted;
    return retryUntil({ deadlineMs: Infinity, pauseMs: PAUSE_AFTER_FAULT_MS, retryIf }, () =>
      keep(this.#instrument, taken, this.#call),
    );
  }

  #skip(why: unknown): void {
    this.#tally.skipped = (this.#tally.skipped ?? 0) + 1;
    this.#tally.error = BrokerError.from(why).toWire();
  }

  #stateAs(state: SearchState["state"]): SearchState {
    const elapsedS = Math.round(performance.now() - this.#startMs) / 1000;
    return { state, ...this.#tally, elapsedS };
  }
}
