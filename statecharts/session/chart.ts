import { assign, setup } from "xstate";
import type { DataOf, Envelope } from "../../protocols/events/envelope.js";
import { capabilitiesIn } from "../../protocols/events/started.js";
import type { SessionEvent } from "../../protocols/events/session.js";
import type { Capability } from "../../protocols/engine-requests.js";
import type { Ending, ExceptionMode, Snapshot } from "../../protocols/model/debug.js";
import type { Modal } from "../../protocols/model/dialogs.js";
import { breakpointsAfter, controlAfter, dialogsAfter, watchesAfter } from "./reducers.js";
import type { OwnedBreakpoint, OwnedWatch } from "./reducers.js";

/** An event, with as much of its envelope as the chart reads. */
export type ChartEvent = SessionEvent & Pick<Envelope, "at" | "actor" | "client">;

export interface SessionContext {
  created: (DataOf<SessionEvent, "session.created"> & { owner: string; at: string }) | null;
  capabilities: readonly Capability[] | null;
  controller: string | null;
  /** Who gets control when it is handed back. */
  lender: string | null;
  breakpoints: readonly OwnedBreakpoint[];
  watches: readonly OwnedWatch[];
  exceptions: ExceptionMode;
  /** Commands with no outcome yet, and when each is to be given up. */
  pending: Readonly<Record<string, number>>;
  /** The step or continue that the bench has not yet answered. */
  moving: string | null;
  stop: Snapshot | null;
  modals: readonly Modal[];
  ending: (Ending & { at: string }) | null;
}

const without = (pending: SessionContext["pending"], id?: string): SessionContext["pending"] =>
  Object.fromEntries(Object.entries(pending).filter(([key]) => key !== id));

const chart = setup({ types: { context: {} as SessionContext, events: {} as ChartEvent } });

/** What the chart gives to a guard or an action of these types of event. */
interface On<T extends string> {
  context: SessionContext;
  event: Extract<ChartEvent, { type: T }>;
}

const accept = ({ context, event: { data } }: On<"command.accepted">) => ({
  pending: { ...context.pending, [data.commandId]: data.settleByMs },
});

const settle = {
  actions: chart.assign(({ context, event }) => ({
    pending: without(context.pending, (event.data as { commandId: string }).commandId),
  })),
};

/** A resume that did not happen, or may not have: the last stop is all that we know. */
const stayPaused = {
  guard: ({ context, event }: On<`command.${string}`>) => event.data.commandId === context.moving,
  target: "still",
  ...settle,
} as const;

const updateDialogs = ({ context, event }: On<`dialog.${string}`>) => ({
  modals: dialogsAfter(context.modals, event),
});

const updateBreakpoints = ({ context, event }: On<`breakpoints.${string}`>) => ({
  breakpoints: breakpointsAfter(context.breakpoints, event),
});

const updateWatches = ({ context, event }: On<"watches.set" | "breakpoints.bound">) => ({
  watches: watchesAfter(context.watches, event),
});

/**
 * A session. Only a report from the bench moves the script between running and paused: a command
 * alone gets as far as `leaving`. Actions only assign, so folding a log has no effects.
 */
export const sessionChart = chart.createMachine({
  id: "session",
  context: {
    created: null,
    capabilities: null,
    controller: null,
    lender: null,
    breakpoints: [],
    watches: [],
    exceptions: "uncaught",
    pending: {},
    moving: null,
    stop: null,
    modals: [],
    ending: null,
  },
  initial: "idle",
  states: {
    idle: {
      on: {
        "session.created": {
          target: "live",
          actions: assign(({ event: { data, actor, at } }) => ({
            created: { ...data, owner: actor, at },
            controller: data.controller,
          })),
        },
      },
    },

    live: {
      type: "parallel",
      states: {
        script: {
          initial: "launching",
          states: {
            launching: {
              on: {
                "session.started": {
                  target: "running",
                  actions: assign(({ event }) => ({ capabilities: capabilitiesIn(event.data) })),
                },
              },
            },
            running: { on: { stopped: "paused" } },
            paused: {
              entry: assign(({ context, event }) => {
                if (event.type !== "stopped") return {};
                const { commandId, ...stop } = event.data;
                return { stop, pending: without(context.pending, commandId) };
              }),
              initial: "still",
              states: {
                still: {
                  on: {
                    "command.accepted": {
                      guard: ({ event }) => event.data.command.kind === "resume",
                      target: "leaving",
                      actions: assign((on) => ({ ...accept(on), moving: on.event.data.commandId })),
                    },
                  },
                },
                leaving: {
                  exit: assign({ moving: null }),
                  on: { "command.failed": stayPaused, "command.unknown": stayPaused },
                },
              },
              on: {
                resumed: { target: "running", ...settle },
                stopped: { target: "paused", reenter: true },
                "locals.changed": {
                  actions: assign(({ context: { stop }, event }) => ({
                    stop: stop && { ...stop, ...event.data },
                  })),
                },
              },
            },
          },
          on: {
            "command.accepted": {
              guard: ({ event }) => event.data.command.kind !== "resume",
              actions: assign(accept),
            },
            "command.done": settle,
            "command.failed": settle,
            "command.unknown": settle,
          },
        },

        dialog: {
          initial: "clear",
          states: {
            clear: {
              always: { guard: ({ context }) => context.modals.length > 0, target: "blocked" },
            },
            blocked: {
              always: { guard: ({ context }) => context.modals.length === 0, target: "clear" },
              on: {
                "dialog.changed": { actions: assign(updateDialogs) },
                "dialog.closed": { actions: assign(updateDialogs) },
              },
            },
          },
          on: { "dialog.opened": { actions: assign(updateDialogs) } },
        },

        link: {
          initial: "up",
          states: {
            up: { on: { "link.lost": "down" } },
            down: { on: { "link.restored": "up" } },
          },
        },
      },

      on: {
        "control.changed": {
          guard: ({ context, event }) => event.data.from === context.controller,
          actions: assign(({ event }) => controlAfter(event.data, event.client)),
        },
        "breakpoints.set": { actions: assign(updateBreakpoints) },
        "breakpoints.bound": { actions: [assign(updateBreakpoints), assign(updateWatches)] },
        "watches.set": { actions: assign(updateWatches) },
        "exceptions.set": { actions: assign(({ event }) => ({ exceptions: event.data.mode })) },
        "session.ended": {
          target: "terminated",
          actions: assign(({ event: { data, at } }) => ({
            ending: { ...data, at },
            pending: {},
            modals: [],
          })),
        },
      },
    },

    terminated: { type: "final" },
  },
});
