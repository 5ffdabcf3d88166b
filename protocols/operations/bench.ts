import { z } from "zod";
import * as ids from "../ids.js";
import { timeouts } from "../limits.js";
import { engineInfo, language } from "../model/bench.js";
import { dismissMode, modal } from "../model/dialogs.js";
import { arg, done, operation } from "./operation.js";
import { eventPage, eventQuery } from "./sessions.js";

const bench = arg.bench;
const hwnd = z.int().describe("The dialog's.");
const controlId = z.int().describe("One of its controls.");

const reading = { role: "viewer", effect: "reads" } as const;
const changing = { role: "operator", effect: "changes", target: "worker" } as const;

export const preflight = z.object({
  ok: z.boolean(),
  verdict: z.enum(["ok", "script-debugger-not-registered", "script-debugger-file-missing"]),
  checks: z.array(z.object({ name: z.string(), ok: z.boolean(), detail: z.string() })),
  userHints: z.array(z.string()),
  downloadUrl: z.string().optional(),
  oscilloscope: z.object({ comRegistered: z.boolean() }),
});
export type Preflight = z.infer<typeof preflight>;

const hostState = z.object({
  running: z.boolean(),
  program: z.string(),
  pid: z.int().optional(),
  startedByUs: z.boolean().optional(),
  openFile: z.string().optional(),
});
export type HostState = z.infer<typeof hostState>;

export const benchOperations = [
  operation({
    ...reading,
    name: "ui_modal_list",
    summary: "List the dialogs open on a bench, with their controls.",
    toolset: "dialogs",
    target: "worker",
    input: z.strictObject({ bench }),
    output: z.object({ modals: z.array(modal) }),
  }),
  operation({
    ...changing,
    name: "ui_modal_click",
    summary: "Click a dialog's control: 1 OK, 2 Cancel, 6 Yes, 7 No, or as listed.",
    toolset: "dialogs",
    input: z.strictObject({ hwnd, controlId, bench }),
    output: done,
  }),
  operation({
    ...changing,
    name: "ui_modal_fill",
    summary: "Type into a dialog's Edit, or choose an item of its ComboBox.",
    toolset: "dialogs",
    input: z.strictObject({
      hwnd,
      controlId,
      text: z.string().max(10_000).describe("The text or item."),
      bench,
    }),
    output: z.object({ previousText: z.string() }),
  }),
  operation({
    ...changing,
    name: "ui_modal_dismiss",
    summary: "Close a dialog.",
    toolset: "dialogs",
    input: z.strictObject({ hwnd, mode: dismissMode.describe("The button to press."), bench }),
    output: done,
  }),
  operation({
    ...reading,
    name: "system_preflight_check",
    summary: "Check that a bench has what it needs to debug scripts.",
    toolset: "debug",
    target: "worker",
    input: z.strictObject({ bench }),
    output: preflight,
  }),
  operation({
    ...reading,
    name: "system_abi_check",
    summary: "Check that the broker can drive a bench's version.",
    toolset: "debug",
    target: "bench",
    input: z.strictObject({
      policy: z
        .enum(["strict", "warn", "ignore"])
        .default("strict")
        .describe("Only strict fails on a mismatch."),
      bench,
    }),
    output: z.object({
      ok: z.boolean(),
      clientAbi: z.string(),
      serverAbi: z.string(),
      server: z.string(),
      buildTime: z.string().optional(),
      compatKind: z.enum(["ok", "warn", "fatal"]),
      compatReason: z.string(),
      policy: z.string(),
      warnings: z.array(z.string()),
      userHints: z.array(z.string()),
    }),
  }),
  operation({
    ...changing,
    name: "remote_host",
    summary: "Start, stop or look at a bench's host program.",
    toolset: "lab",
    takesMs: timeouts.waitMs,
    input: z.strictObject({
      action: z.enum(["status", "start", "stop"]).default("status").describe("What to do."),
      bench,
    }),
    output: hostState,
  }),
  operation({
    ...changing,
    name: "app_open_file",
    summary: "Open a waveform in a bench's host program.",
    toolset: "lab",
    files: ["dataFile"],
    takesMs: timeouts.launchMs,
    input: z.strictObject({ dataFile: arg.file, bench }),
    output: hostState,
  }),
  operation({
    ...reading,
    name: "bench_engine",
    summary: "For a client: describe the engine that a launch with these arguments would use.",
    target: "bench",
    input: z.strictObject({
      bench,
      engine: z.string().optional().describe("The engine's name. By default, the bench's own."),
      language: language.optional().describe("The program's, to choose an engine by."),
    }),
    output: engineInfo,
  }),
  operation({
    ...reading,
    name: "bench_events",
    summary: "Read a bench's log: its link, leases, commands and tapped events.",
    target: "bench",
    input: z.strictObject({ bench, ...eventQuery }),
    output: eventPage,
  }),
  operation({
    ...reading,
    name: "bench_watch",
    summary: "Have a bench's new events pushed to you for the next few seconds.",
    target: "bench",
    input: z.strictObject({ bench: ids.name.describe("The bench's name.") }),
    output: z.object({ lastSeq: z.int() }),
  }),
] as const;
