// A worker is a link to the broker and a list of plugins, each of which brings engines or operations.
import type { z } from "zod";
import type { BenchReport } from "../protocols/events/bench.js";
import type { Files } from "../protocols/wire/file-transfer.js";
import type { Logger } from "../protocols/runtime/logger.js";
import type { BenchInfo, InstrumentInfo, Progress } from "../protocols/model/bench.js";
import type { FileRef } from "../protocols/model/files.js";
import type { HandlersWith } from "../protocols/operations/index.js";
import type { Dialogs, Engine } from "./engines/engine.js";

export interface PluginContext<Settings extends z.ZodRawShape = z.ZodRawShape> {
  /** The keys of the bench's configuration that this plugin declares. */
  config: z.output<z.ZodObject<Settings>>;
  /** The worker's own folder. */
  folder: string;
  /** An engine that takes no uploads runs only programs under these. */
  roots: readonly string[];
  /** The bench is one person's own, so it also offers the adapters that its machine has. */
  findsAdapters?: boolean | undefined;
  logger: Logger;
  files: Files;
  /** Gives a path on the bench to a copy of a stored file, under the file's own name. */
  fetch(file: FileRef): Promise<string>;
  /**
   * Puts an event in the bench's log. A dialog's opening and closing also go to every session
   * whose engine has no dialogs of its own, and end those callers' waits.
   */
  report(event: BenchReport): void;
}

export interface BenchCall {
  /** The command's id in the bench's log. */
  id: string;
  /** The files of the call's path arguments, by the argument's name. */
  files: Record<string, FileRef>;
  /** Who called, as user/label. */
  client?: string | undefined;
  signal: AbortSignal;
  progress(progress: Progress): void;
  /** Runs work that goes on after the call. The broker, or the worker's end, can abort `cancel`. */
  outlast(cancel: AbortController, work: () => Promise<void>): Promise<void>;
}

export interface WorkerPlugin {
  engines?: Engine[];
  instruments?: InstrumentInfo[];
  addon?: BenchInfo["addon"];
  /** For operations whose target is `worker`. A later plugin's handler replaces an earlier one's. */
  operations?: HandlersWith<BenchCall>;
  /** Dialogs of the bench's host program, whichever engine drives it. */
  dialogs?: Dialogs;
  close?(): Promise<void>;
}

export type PluginFactory<Settings extends z.ZodRawShape> = (
  context: PluginContext<Settings>,
) => WorkerPlugin | Promise<WorkerPlugin>;
