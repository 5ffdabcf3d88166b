// A bench's state: the fold of its log. Plain data, so that it can be kept in a checkpoint.
import { limits } from "../protocols/limits.js";
import type { BenchEvent } from "../protocols/events/bench.js";
import type { Logged } from "../protocols/events/envelope.js";
import type { BenchInfo } from "../protocols/model/bench.js";
import type { FileRef } from "../protocols/model/files.js";
import { evolveLease, noLease, type Lease } from "./lease.js";

export interface Bench {
  /** The broker that writes this bench's log, and its sessions'. */
  broker: string | null;
  /** The worker's boots, the current one first. */
  boots: readonly string[];
  /** The last report of the current boot that is in this log. */
  lastReport: number;
  info: BenchInfo | null;
  linkUp: boolean;
  sessions: readonly string[];
  /** Commands with no outcome yet, and when each is to be given up. */
  pending: Readonly<Record<string, number>>;
  /** The ids of the latest commands and launches, which are not to run again. */
  accepted: readonly string[];
  lease: Lease;
  /** The waveform that each user last opened in the host program, the latest last. */
  waveforms: readonly { user: string; file: FileRef }[];
  /** Each search that has been asked for and has not ended, by the id of its command. */
  searches: Readonly<Record<string, { user: string; started: boolean }>>;
  /** The lease was taken for a search, and its holder has not asked for it. */
  isLeaseLent: boolean;
}

/** Raise this with any change to `Bench` or to how it is folded: older checkpoints are then ignored. */
export const BENCH_FOLD_VERSION = 2;

export const newBench: Bench = {
  broker: null,
  boots: [],
  lastReport: 0,
  info: null,
  linkUp: false,
  sessions: [],
  pending: {},
  accepted: [],
  lease: noLease,
  waveforms: [],
  searches: {},
  isLeaseLent: false,
};

/** The ticket of a lease that is lent for a search. */
export const SEARCH_TICKET = "search";

export const asksForSearch = (operation: string, args: unknown): boolean =>
  operation === "device_capture" && (args as { until?: unknown }).until !== undefined;

function evolveSearches({ searches }: Bench, event: Logged<BenchEvent>): Bench["searches"] {
  if (event.type === "bench.started") return {};
  const { type, data, actor } = event;
  if (!("commandId" in data) || data.commandId === undefined) return searches;
  const { [data.commandId]: own, ...others } = searches;
  if (type === "command.accepted" && asksForSearch(data.operation, data.args))
    return { ...others, [data.commandId]: { user: actor, started: false } };
  if (!own) return searches;
  if (type === "search.started") return { ...others, [data.commandId]: { ...own, started: true } };
  // A call that was refused, or that only waited for an earlier search, has started none.
  const isAnswer = type === "command.done" || type === "command.failed";
  return type === "search.ended" || (isAnswer && !own.started) ? others : searches;
}

function isLeaseLent(bench: Bench, event: Logged<BenchEvent>): boolean {
  if (event.type === "lease.granted") return event.data.ticket === SEARCH_TICKET;
  const isAskedFor = event.type === "lease.renewed" && event.actor === bench.lease.held?.user;
  return bench.isLeaseLent && !isAskedFor;
}

/**
 * A worker too old to say whether it shares the lab's keys is taken to share them. So is the bench
 * that `scopebus up` runs, until its worker has started.
 */
export const sharesKeys = ({ name, state: { info } }: { name: string; state: Bench }): boolean =>
  info ? (info.sharesKeys ?? true) : name === "local";

const BOOTS_REMEMBERED = 16;

const remember = ({ accepted }: Bench, commandId: string | undefined): Bench["accepted"] =>
  commandId === undefined ? accepted : [...accepted.slice(1 - limits.rememberedCallIds), commandId];

export function evolveBench(before: Bench, event: Logged<BenchEvent>): Bench {
  const bench = {
    ...before,
    lastReport: event.report?.n ?? before.lastReport,
    searches: evolveSearches(before, event),
    isLeaseLent: isLeaseLent(before, event),
  };
  switch (event.type) {
    case "broker.changed":
      return { ...bench, broker: event.data.broker };
    case "bench.started": {
      const boots = [event.report?.boot ?? "", ...bench.boots].slice(0, BOOTS_REMEMBERED);
      // A real host program outlives its worker, with its waveform open.
      const waveforms = event.data.addon ? bench.waveforms : [];
      return { ...bench, boots, info: event.data, linkUp: true, waveforms };
    }
    case "waveform.opened": {
      const others = bench.waveforms.filter(({ user }) => user !== event.actor);
      return { ...bench, waveforms: [...others, { user: event.actor, file: event.data.file }] };
    }
    case "waveform.closed":
      return { ...bench, waveforms: [] };
    case "link.lost":
    case "link.restored":
      return { ...bench, linkUp: event.type === "link.restored" };
    case "session.opened":
      return {
        ...bench,
        sessions: [...bench.sessions, event.data.sessionId],
        accepted: remember(bench, event.data.commandId),
      };
    case "session.closed":
      return { ...bench, sessions: bench.sessions.filter((id) => id !== event.data.sessionId) };
    case "command.accepted":
      return {
        ...bench,
        pending: { ...bench.pending, [event.data.commandId]: event.data.settleByMs },
        accepted: remember(bench, event.data.commandId),
      };
    case "command.done":
    case "command.failed":
    case "command.unknown": {
      const { [event.data.commandId]: _settled, ...pending } = bench.pending;
      return { ...bench, pending };
    }
    case "lease.granted":
    case "lease.renewed":
    case "lease.ended":
    case "lease.queued":
    case "lease.unqueued":
      return { ...bench, lease: evolveLease(bench.lease, event) };
    default:
      return bench;
  }
}
