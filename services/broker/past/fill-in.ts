// At a recorded stop, a re-run answers what nobody looked at while the session was live.
import { parseResult } from "../../../protocols/engine-requests.js";
import { BrokerError, hasCode } from "../../../protocols/errors.js";
import { momentOf, type Evaluation, type Moment } from "../../../protocols/model/debug.js";
import type { Variable, VariablePage } from "../../../protocols/model/debug.js";
import { isWithinStatement } from "../replay/counted-run.js";
import type { ReplayCursor } from "../replay/cursor.js";
import type { Exchange } from "../replay/exchanges.js";
import { notRecorded, RecordedReads } from "../replay/recorded-reads.js";
import { meantAt } from "../sessions/breakpoints.js";
import type { Inspectable } from "../sessions/inspectable.js";
import { inspectPast, type OpenPast } from "./inspect-past.js";
import { frameInPast } from "./moves.js";
import type { Past } from "./past.js";

/** A re-run's frame ids and references begin here, above any that a live script gives. */
const FIRST_PAST_ID = 1_000_000_000;

export function filledIn(
  recorded: Inspectable,
  replay: ReplayCursor,
  openPast: OpenPast,
): Inspectable {
  const { recording, view, waypoint } = replay;
  const { snapshot } = view;
  const at = momentOf(snapshot);
  if (!snapshot || !at) return recorded;
  const open = isWithinStatement(snapshot) ? () => Promise.reject(withinStatement()) : openPast;
  const rerun = inspectPast(recording, { ...view, snapshot }, open);
  const reads = (): RecordedReads => new RecordedReads(snapshot, recording, waypoint);
  const ids = async (): Promise<PastIds> => new PastIds(await open(), at, reads());

  return {
    ...recorded,
    stack: (page) => firstOf({ log: () => recorded.stack(page), rerun: () => rerun.stack(page) }),

    scopes(frameId) {
      if (frameId >= FIRST_PAST_ID) return rerun.scopes(frameId);
      return firstOf({
        log: () => recorded.scopes(frameId),
        rerun: async () => rerun.scopes(await (await ids()).frame(frameId)),
      });
    },

    variables(page) {
      if (page.variablesReference >= FIRST_PAST_ID) return rerun.variables(page);
      const afresh = async (): Promise<VariablePage> => {
        const variablesReference = await (await ids()).reference(page.variablesReference);
        return rerun.variables({ ...page, variablesReference });
      };
      return firstOf({ log: () => recorded.variables(page), rerun: afresh });
    },

    evaluate(request) {
      const afresh = async (): Promise<Evaluation> => {
        const frameId = request.frameId && (await (await ids()).frame(request.frameId));
        return rerun.evaluate({ ...request, frameId });
      };
      // The log's other answers come from previews, which a re-run improves on.
      const wasAsked = reads()
        .all("evaluate")
        .some(({ command }) => command.expression === request.expression);
      return firstOf(
        { log: () => recorded.evaluate(request), rerun: afresh },
        wasAsked ? "log" : "rerun",
      );
    },
  };
}

const withinStatement = (): BrokerError =>
  new BrokerError("NOT_RECORDED", "This stop came within a statement, where no re-run can stand.", {
    remedy: "Step to the statement before or after it, and ask there.",
  });

const cannotAnswer = (error: unknown): error is BrokerError =>
  hasCode(error, "NOT_RECORDED", "FORBIDDEN", "BENCH_OFFLINE", "BENCH_BUSY", "DIVERGED");

type Way = "log" | "rerun";

/** The answer of the log or of a re-run, whichever can give one. If neither can, it says why not. */
async function firstOf<T>(ways: Record<Way, () => Promise<T>>, first: Way = "log"): Promise<T> {
  const refusals: Partial<Record<Way, BrokerError>> = {};
  for (const way of [first, first === "log" ? "rerun" : "log"] as const) {
    try {
      return await ways[way]();
    } catch (error) {
      if (!cannotAnswer(error)) throw error;
      refusals[way] = error;
    }
  }
  const { log, rerun } = refusals as Record<Way, BrokerError>;
  if (rerun.code === "DIVERGED") throw rerun;
  throw new BrokerError("NOT_RECORDED", `${log.message} ${rerun.message}`, {
    remedy: rerun.remedy,
  });
}

/** Finds in a re-run the frame or value that a recorded id stood for, by the way that led to it. */
class PastIds {
  readonly #past: Past;
  readonly #at: Moment;
  readonly #reads: RecordedReads;

  constructor(past: Past, at: Moment, reads: RecordedReads) {
    this.#past = past;
    this.#at = at;
    this.#reads = reads;
  }

  async frame(id: number | undefined): Promise<number> {
    if (id !== undefined && id >= FIRST_PAST_ID) return id;
    return frameInPast(this.#past, this.#at, meantAt(this.#reads.snapshot, id).frame ?? 0);
  }

  async reference(id: number, exchanges = this.#answered()): Promise<number> {
    const index = exchanges.findIndex((each) =>
      givenBy(each).some((given) => given.variablesReference === id),
    );
    const exchange = exchanges[index];
    const found = exchange && (await this.#repeat(exchange, id, exchanges.slice(0, index)));
    if (found?.variablesReference === undefined) throw notRecorded("That value");
    return found.variablesReference;
  }

  async #repeat(exchange: Exchange, id: number, earlier: Exchange[]): Promise<Given | undefined> {
    const { command } = exchange;
    const at = this.#at;
    const index = givenBy(exchange).findIndex((given) => given.variablesReference === id);
    if (command.kind === "variables") {
      const variablesReference = await this.reference(command.variablesReference, earlier);
      const page = { at, variablesReference, start: command.start + index, count: 1 };
      const [member] = (await this.#past.ask("variables", page)).variables;
      return member?.name === givenBy(exchange)[index]?.name ? member : undefined;
    }
    if (command.kind !== "scopes" && command.kind !== "evaluate") return undefined;
    const frameId = await this.frame(command.frameId);
    if (command.kind === "scopes") return (await this.#past.ask("scopes", { at, frameId }))[index];
    const { kind, ...request } = command;
    return this.#past.ask("evaluate", { ...request, at, frameId });
  }

  /** What gave out references, in order. The stop's own scopes and locals count as if asked for. */
  #answered(): Exchange[] {
    const { frames, scopes, locals, totalLocals: total } = this.#reads.snapshot;
    const page = {
      variablesReference: scopes[0]?.variablesReference ?? 0,
      start: 0,
      count: locals.length,
    };
    return [
      { command: { kind: "scopes", frameId: frames[0]?.id ?? 0 }, result: scopes },
      { command: { kind: "variables", ...page }, result: { variables: locals, total } },
      ...this.#reads.all("scopes"),
      ...this.#reads.all("evaluate"),
      ...this.#reads.all("variables"),
    ];
  }
}

type Given = Partial<Pick<Variable, "name" | "variablesReference">>;

function givenBy({ command: { kind }, result, error }: Exchange): Given[] {
  if (error) return [];
  if (kind === "scopes") return parseResult(kind, result);
  return kind === "variables"
    ? parseResult(kind, result).variables
    : [parseResult("evaluate", result)];
}
