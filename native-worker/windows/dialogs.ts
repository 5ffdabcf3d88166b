// The host program's dialogs. Which windows may be touched is decided in the addon, not here.
import { setTimeout as sleep } from "node:timers/promises";
import { SerialQueue } from "../../protocols/async.js";
import { BrokerError, type ErrorCode } from "../../protocols/errors.js";
import type { BenchReport } from "../../protocols/events/bench.js";
import { button, type Control, type DismissMode, type Modal } from "../../protocols/model/dialogs.js";
import { win32 } from "../addon/native.js";
import { Win32Error, type Win32Code } from "../addon/win32-error.js";
import type { Dialogs } from "../engines/engine.js";
import type { HostProgram } from "./host-program.js";

const CLOSING_MS = 500;

export class Win32Dialogs implements Dialogs {
  readonly #host: HostProgram;
  readonly #report: (event: BenchReport) => void;
  readonly #scans = new SerialQueue();
  readonly #open = new Set<number>();

  constructor(host: HostProgram, report: (event: BenchReport) => void) {
    this.#host = host;
    this.#report = report;
  }

  /** The handles of those that were open at the last scan. */
  get open(): number[] {
    return [...this.#open];
  }

  /** Reports what has closed and what has opened since the last scan. */
  scan(pids: number[]): Promise<void> {
    return this.#scans.run(async () => {
      const handles = pids.length > 0 ? await win32("findDialogs", { pids }) : [];
      for (const hwnd of this.open.filter((known) => !handles.includes(known))) {
        this.#open.delete(hwnd);
        this.#report({ type: "dialog.closed", data: { hwnd } });
      }
      const fresh = handles.filter((hwnd) => !this.#open.has(hwnd));
      for (const modal of await readAll(pids, fresh)) {
        this.#open.add(modal.hwnd);
        this.#report({ type: "dialog.opened", data: modal });
      }
    });
  }

  async list(): Promise<Modal[]> {
    const pids = await this.#host.pids();
    await this.scan(pids);
    return readAll(pids, this.open);
  }

  click(hwnd: number, controlId: number): Promise<void> {
    return this.#act(async (pids) => {
      const buttons = await buttonsOf(pids, hwnd);
      // Windows gives the lone OK of a message box the id of Cancel.
      const isLoneOk = controlId === button.ok && buttons.length === 1;
      const id = isLoneOk && buttons[0] === button.cancel ? button.cancel : controlId;
      await win32("clickControl", { pids, hwnd, controlId: id });
    });
  }

  fill(hwnd: number, controlId: number, text: string): Promise<string> {
    return this.#act((pids) => win32("fillControl", { pids, hwnd, controlId, text }));
  }

  dismiss(hwnd: number, mode: DismissMode): Promise<void> {
    return this.#act(async (pids) => {
      const buttons = mode === "close" ? [] : await buttonsOf(pids, hwnd);
      const wanted = mode === "ok" ? [button.ok, button.yes] : [button.cancel, button.no];
      const lone = buttons.length === 1 ? buttons[0] : undefined;
      const controlId = wanted.find((id) => buttons.includes(id)) ?? lone;
      if (controlId === undefined && mode !== "ok") await close(pids, hwnd);
      else await win32("clickControl", { pids, hwnd, controlId: controlId ?? button.ok });
    });
  }

  /** A dialog that the action closed is reported before the caller hears, so its next wait is true. */
  async #act<T>(action: (pids: number[]) => Promise<T>): Promise<T> {
    const pids = await this.#host.pids();
    const result = await action(pids).catch((error: unknown) => {
      throw refusal(error);
    });
    await this.scan(pids);
    return result;
  }
}

/** WM_CLOSE is only posted, so give the dialog a moment to act on it. */
async function close(pids: number[], hwnd: number): Promise<void> {
  await win32("closeDialog", { pids, hwnd });
  const deadline = performance.now() + CLOSING_MS;
  const isOpen = async (): Promise<boolean> => (await win32("findDialogs", { pids })).includes(hwnd);
  while ((await isOpen()) && performance.now() < deadline) await sleep(10);
}

async function buttonsOf(pids: number[], hwnd: number): Promise<number[]> {
  const { controls } = await win32("readDialog", { pids, hwnd, ask: false });
  return controls.filter((c) => isA(c, "button") && c.isVisible).map((c) => c.controlId);
}

/** Leaves out one that closes while it is being read. */
async function readAll(pids: number[], handles: number[]): Promise<Modal[]> {
  const reads = handles.map((hwnd) => win32("readDialog", { pids, hwnd, ask: true }));
  return (await Promise.allSettled(reads))
    .filter((outcome) => outcome.status === "fulfilled")
    .map(({ value: { hwnd, title, controls } }) => ({
      hwnd,
      title,
      signature: signatureOf(controls),
      controls: controls.map((control, at) => labelled(control, controls[at - 1])),
    }));
}

const isA = (control: Control, ...classes: string[]): boolean =>
  classes.includes(control.className.toLowerCase());

const isField = (control: Control): boolean => isA(control, "edit", "combobox");

function signatureOf(controls: Control[]): Modal["signature"] {
  if (controls.some(isField)) return "configure";
  const isPlain = (c: Control): boolean => isA(c, "static", "button") && c.isChecked === undefined;
  return controls.length > 0 && controls.every(isPlain) ? "diagnostic" : "unknown";
}

/** By Windows' convention, a field's caption is the static text before it in the tab order. */
const labelled = (control: Control, before?: Control): Control =>
  isField(control) && before && isA(before, "static") ? { ...control, label: before.text } : control;

const listAgain = "Take the handle and the control's id from ui_modal_list.";

const refusals: Partial<Record<Win32Code, [ErrorCode, remedy: string]>> = {
  ERROR_INVALID_WINDOW_HANDLE: ["NOT_FOUND", listAgain],
  ERROR_CONTROL_ID_NOT_FOUND: ["NOT_FOUND", listAgain],
  E_ACCESSDENIED: ["FORBIDDEN", `Only the host program's dialogs can be driven. ${listAgain}`],
  E_INVALIDARG: ["INVALID_ARGUMENT", "ui_modal_list shows each control's class, state and items."],
  ERROR_TIMEOUT: ["TIMEOUT", "The host program is busy or hung. Try again, or end the session."],
};

function refusal(error: unknown): unknown {
  if (!(error instanceof Win32Error)) return error;
  const [code, remedy] = (error.code && refusals[error.code]) ?? ["ENGINE_FAILED", listAgain];
  return new BrokerError(code, error.description, { remedy, cause: error });
}
