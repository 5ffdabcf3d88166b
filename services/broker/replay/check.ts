import { BrokerError } from "../../../protocols/errors.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import type { Difference } from "../../../protocols/operations/replay.js";
import type { Call } from "../call.js";
import type { Parts } from "../handlers/parts.js";
import { SessionProgram } from "../sessions/session-program.js";
import { Alignment } from "./alignment.js";
import { compare, notComparable, versionOf } from "./compare.js";
import { legsOf, wasDisturbed } from "./legs.js";
import type { Recording } from "./recordings.js";
import type { Replays } from "./replays.js";
import { Rerun } from "./rerun.js";

/** With no budget given, a script that takes longer than this is taken to be stuck. */
const DEFAULT_LIMIT_MS = 120_000;

/** Runs a recording again on a new version of its script, and judges the result. */
export async function check(
  parts: Parts,
  replays: Replays,
  args: Args<"session_check">,
  call: Call,
): Promise<Result<"session_check">> {
  const { recordings } = replays;
  const before = await recordings.latest(
    call,
    await replays.originOf(call, "file", args.sessionId),
  );
  const limitMs = args.maxMs ?? DEFAULT_LIMIT_MS;
  const rerun = new Rerun(parts, call, before, await alignWithNew(parts, before, call));

  const startMs = Date.now();
  const sessionId = await rerun.run(args.program, limitMs);
  const tookMs = Date.now() - startMs;
  const after = await recordings.latest(call, { sessionId });
  const exceptions = countExceptions(after);

  const verdict = await compare(
    { a: before, b: after },
    { tolerance: args.tolerance, rerun: true },
  );
  // A script that was cut off has parted from the recording only because it was slow.
  const parted = rerun.late ? undefined : verdict.difference;
  if (parted) checkRepeatable(before, parted);
  const spent = { tookMs: rerun.late ? Infinity : tookMs, exceptions };
  const difference = parted ?? overBudget(spent, limitMs, args.maxExceptions);
  return {
    same: !difference,
    difference,
    compared: verdict.compared,
    sessionId,
    tookMs,
    exceptions,
  };
}

function overBudget(
  { tookMs, exceptions }: { tookMs: number; exceptions: number },
  limitMs: number,
  maxExceptions = Infinity,
): Difference | undefined {
  if (tookMs > limitMs) {
    return { kind: "budget", name: "maxMs", message: `The script took more than ${limitMs} ms.` };
  }
  if (exceptions <= maxExceptions) return undefined;
  const message = `There were ${exceptions} exceptions, and the budget is ${maxExceptions}.`;
  return { kind: "budget", name: "maxExceptions", message };
}

/** A difference is not held against the script where the recording could not be repeated. */
function checkRepeatable({ timeline }: Recording, { a }: Difference): void {
  const leg = [...legsOf(timeline, false)].find(({ point }) => point.seq >= (a?.seq ?? 0));
  if (!leg || !wasDisturbed(leg)) return;
  throw notComparable(
    `they part by event ${leg.point.seq}, and on the way there a breakpoint or a variable was set at a moment that cannot be repeated`,
  );
}

async function alignWithNew(
  { context }: Parts,
  before: Recording,
  { attached }: Call,
): Promise<Alignment> {
  const bundle = attached.program;
  if (!bundle) {
    throw new BrokerError("BAD_FILE", "The program was not sent.", {
      remedy: "Give the path of a script.",
    });
  }
  if (bundle.stale) {
    const message = `${bundle.script.path} is older than its sources, so their changes would not be checked.`;
    throw new BrokerError("BAD_FILE", message, { remedy: "Build it again." });
  }
  const { engine, launch } = before.timeline.created.data;
  const program = await SessionProgram.load(context.files, {
    engine,
    launch: { ...launch, bundle },
  });
  return new Alignment(versionOf(before), {
    program,
    entry: bundle.path,
    script: bundle.script.path,
  });
}

/** An uncaught exception both stops the script and ends it, and is one exception. */
function countExceptions({ timeline: { points, ending } }: Recording): number {
  const stops = points.filter(({ reason }) => reason === "exception").length;
  const lastStop = points.findLast(({ isStop, reason }) => isStop && reason !== "end");
  return stops + Number(ending?.reason === "exception" && lastStop?.reason !== "exception");
}
