import { assign, setup, transition } from "xstate";
import { BrokerError } from "../protocols/errors.js";
import type { DataOf, Logged } from "../protocols/events/envelope.js";
import type { LeaseEvent } from "../protocols/events/lease.js";
import { limits } from "../protocols/limits.js";
import { benchOffline } from "./session/decide.js";

type Claim = DataOf<LeaseEvent, "lease.granted">;

/** Plain data, so that it can be kept in a checkpoint. */
export interface Lease {
  held: (Claim & { sinceMs: number }) | null;
  queue: readonly Claim[];
}

export const noLease: Lease = { held: null, queue: [] };

export const leaseChart = setup({
  types: { context: {} as Lease, events: {} as Logged<LeaseEvent> },
}).createMachine({
  id: "lease",
  context: noLease,
  initial: "free",
  states: {
    free: {
      on: {
        "lease.granted": {
          target: "held",
          actions: assign(({ context, event: { data, at } }) => ({
            held: { ...data, sinceMs: Date.parse(at) },
            queue: context.queue.filter(({ ticket }) => ticket !== data.ticket),
          })),
        },
      },
    },
    held: {
      on: {
        "lease.renewed": {
          actions: assign(({ context: { held }, event }) => ({
            held: held && { ...held, ...event.data },
          })),
        },
        "lease.ended": { target: "free", actions: assign({ held: null }) },
      },
    },
  },
  on: {
    "lease.queued": {
      actions: assign(({ context, event }) => ({ queue: [...context.queue, event.data] })),
    },
    "lease.unqueued": {
      actions: assign(({ context, event }) => ({
        queue: context.queue.filter(({ ticket }) => ticket !== event.data.ticket),
      })),
    },
  },
});

export function evolveLease(lease: Lease, event: Logged<LeaseEvent>): Lease {
  const snapshot = leaseChart.resolveState({ value: lease.held ? "held" : "free", context: lease });
  return transition(leaseChart, snapshot, event)[0].context;
}

/** What a decision needs to know of the world. */
export interface LeaseContext {
  bench: string;
  nowMs: number;
  /** With no worker, a bench is granted to nobody. Its holder and its queue stay. */
  offline?: boolean;
  /** The user whose session is on an exclusive engine, which holds the bench like a lease. */
  occupant?: string | undefined;
}

export type LeaseRequest =
  | { type: "acquire"; ticket: string; user: string; ttlMs: number; waitMs: number }
  | { type: "end"; user: string; reason: DataOf<LeaseEvent, "lease.ended">["reason"] }
  | Tick;

/** Time has passed. */
interface Tick {
  type: "tick";
  /** When the holder last used the bench. */
  activeMs: number;
  /** The users who have a call waiting. A place in the queue lasts no longer than that. */
  waiting: { has(user: string): boolean };
}

export const placeOf = (user: string, { queue }: Lease): Claim | undefined =>
  queue.find((claim) => claim.user === user);

/** Each request yields one change at most; a `tick` that yields one is to be followed by another. */
export function decideLease(request: LeaseRequest, lease: Lease, now: LeaseContext): LeaseEvent[] {
  switch (request.type) {
    case "acquire":
      return acquire(request, lease, now);
    case "end": {
      if (lease.held?.user === request.user) return [ended(lease.held, request.reason, now)];
      const place = placeOf(request.user, lease);
      return place && request.reason === "released" ? [unqueued(place)] : [];
    }
    case "tick":
      return tick(request, lease, now);
  }
}

function acquire(
  { ticket, user, ttlMs, waitMs }: Extract<LeaseRequest, { type: "acquire" }>,
  lease: Lease,
  now: LeaseContext,
): LeaseEvent[] {
  const untilMs = now.nowMs + ttlMs;
  if (lease.held?.user === user) return [{ type: "lease.renewed", data: { ttlMs, untilMs } }];
  if (now.offline) throw benchOffline(now.bench);
  const place = placeOf(user, lease);
  // Whoever occupies the bench already has it, so taking a lease on it passes nobody.
  const ahead = lease.held?.user ?? now.occupant ?? lease.queue[0]?.user;
  if (ahead === undefined || ahead === user) {
    return [
      { type: "lease.granted", data: { ticket: place?.ticket ?? ticket, user, ttlMs, untilMs } },
    ];
  }
  if (place && waitMs > 0) return [];
  if (waitMs === 0 || lease.queue.length >= limits.leaseQueue) throw benchBusy(now.bench, ahead);
  return [{ type: "lease.queued", data: { ticket, user, ttlMs, untilMs: now.nowMs + waitMs } }];
}

function tick(
  { activeMs, waiting }: Tick,
  { held, queue }: Lease,
  now: LeaseContext,
): LeaseEvent[] {
  const deserted = queue.find(({ user }) => !waiting.has(user));
  if (deserted) return [unqueued(deserted)];
  if (!held) {
    const next = queue.find(({ user }) => (now.occupant ?? user) === user);
    return next && !now.offline
      ? [{ type: "lease.granted", data: { ...next, untilMs: now.nowMs + next.ttlMs } }]
      : [];
  }
  // Renewals are spaced out, so that a busy holder does not double the log.
  const { ttlMs } = held;
  const untilMs = activeMs + ttlMs;
  const expired = held.untilMs <= now.nowMs;
  const worthRenewing = expired ? untilMs > now.nowMs : untilMs - held.untilMs > ttlMs / 4;
  if (worthRenewing) return [{ type: "lease.renewed", data: { ttlMs, untilMs } }];
  return expired ? [ended(held, "expired", now)] : [];
}

const unqueued = ({ ticket, user }: Claim): LeaseEvent => ({
  type: "lease.unqueued",
  data: { ticket, user },
});

const ended = (
  { user, sinceMs }: NonNullable<Lease["held"]>,
  reason: DataOf<LeaseEvent, "lease.ended">["reason"],
  { nowMs }: LeaseContext,
): LeaseEvent => ({ type: "lease.ended", data: { user, reason, heldMs: nowMs - sinceMs } });

/** Refuses a user who would change a bench that someone else has. */
export function checkHolder(user: string, { held }: Lease, now: LeaseContext): void {
  const holder = held?.user ?? now.occupant;
  if (holder !== undefined && holder !== user) throw benchBusy(now.bench, holder);
}

export const benchBusy = (bench: string, holder: string): BrokerError =>
  new BrokerError("BENCH_BUSY", `${holder} has the bench ${bench}.`, {
    remedy: "Queue for it with bench_acquire and waitMs, or choose another from bench_list.",
  });
