// The addon's own surface, which src/addon.cc defines. Importing this loads nothing.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { BrokerError, messageOf } from "../../protocols/errors.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import type { Control } from "../../protocols/model/dialogs.js";
import { Win32Error, type Failure } from "./win32-error.js";

export type Outcome<T = unknown> = { result: T } | { error: Failure };

export interface NativeEvent {
  object: number;
  iid: string;
  dispid: number;
  arguments: unknown[];
}

export type ApartmentMessage = ({ id: number } & Outcome) | { event: NativeEvent };

export interface NativeApartment {
  post(request: { id: number; operation: string }): void;
  close(): void;
}

interface OnDialog {
  pids: number[];
  hwnd: number;
}

export interface DialogReading {
  hwnd: number;
  title: string;
  /** The dialog did not answer in time, so nothing is known of what its fields hold. */
  isHung: boolean;
  controls: Control[];
}

/** Functions that run on Node's thread pool, so that a blocked COM call does not hold them up. */
interface Tasks {
  readClassKey(request: { key: string; bits: 32 | 64 }): string | undefined;
  findProcesses(request: { name: string }): number[];
  waitUntilIdle(request: { pid: number; timeoutMs: number }): boolean;
  askToExit(request: { pid: number }): undefined;
  findDialogs(request: { pids: number[] }): number[];
  readDialog(request: OnDialog): DialogReading;
  clickControl(request: OnDialog & { controlId: number }): undefined;
  fillControl(request: OnDialog & { controlId: number; text: string }): string;
  closeDialog(request: OnDialog): undefined;
}

type Addon = Record<keyof Tasks, (request: unknown) => Promise<Outcome>> & {
  abi: string;
  buildTime: string;
  Apartment: new (receive: (messages: ApartmentMessage[]) => void) => NativeApartment;
};

const folder = join(packageRoot, "native-worker/addon");
let loaded: Addon | undefined;

/** An addon that was built on this machine comes before the one that was shipped. */
export function addon(): Addon {
  if (loaded) return loaded;
  const file = ["build/Release/scopebus.node", `prebuilt/${process.platform}-${process.arch}.node`]
    .map((path) => join(folder, path))
    .find((path) => existsSync(path));
  try {
    if (!file) throw new Error(`there is none for ${process.platform}-${process.arch}`);
    return (loaded = createRequire(import.meta.url)(file) as Addon);
  } catch (cause) {
    throw new BrokerError("SETUP_FAILED", `The Windows addon did not load: ${messageOf(cause)}.`, {
      remedy:
        "On 64-bit Windows, install scopebus from its tarball; " +
        `or build the addon with \`npx node-gyp rebuild\` in ${folder}.`,
      cause,
    });
  }
}

export async function win32<K extends keyof Tasks>(
  task: K,
  request: Parameters<Tasks[K]>[0],
): Promise<ReturnType<Tasks[K]>> {
  const outcome = await addon()[task](request);
  if ("error" in outcome) throw new Win32Error(outcome.error);
  return outcome.result as ReturnType<Tasks[K]>;
}
