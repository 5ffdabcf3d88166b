// What we make of a dialog's controls.
import { isField } from "../../protocols/text/dialog-answer.js";
import {
  button,
  type Control,
  type DismissMode,
  type Modal,
} from "../../protocols/model/dialogs.js";
import type { DialogReading } from "../addon/native.js";

const isA = (control: Control, ...classes: string[]): boolean =>
  classes.includes(control.className.toLowerCase());

function signatureOf(controls: Control[]): Modal["signature"] {
  if (controls.some(isField)) return "configure";
  const isPlain = (c: Control): boolean => isA(c, "static", "button") && c.isChecked === undefined;
  return controls.length > 0 && controls.every(isPlain) ? "diagnostic" : "unknown";
}

/** By Windows' convention, a field's caption is the static text before it in the tab order. */
const labelled = (control: Control, before?: Control): Control =>
  isField(control) && before && isA(before, "static")
    ? { ...control, label: before.text }
    : control;

export const modalOf = ({ hwnd, title, controls }: DialogReading): Modal => ({
  hwnd,
  title,
  signature: signatureOf(controls),
  controls: controls.map((control, at) => labelled(control, controls[at - 1])),
});

const buttonsOf = ({ controls }: Modal): Control[] =>
  controls.filter((control) => isA(control, "button") && control.isVisible);

/** Windows gives the lone OK of a message box the id of Cancel. In Russian its letters are Cyrillic. */
export function controlMeant(modal: Modal, controlId: number): number {
  const [only, another] = buttonsOf(modal);
  const isLoneOk = only && !another && /^[OО][KК]$/.test(only.text);
  return controlId === button.ok && isLoneOk ? only.controlId : controlId;
}

/** Undefined where the window is to be closed instead. */
export function buttonFor(modal: Modal, mode: DismissMode): number | undefined {
  if (mode === "close") return undefined;
  const ids = buttonsOf(modal).map(({ controlId }) => controlId);
  const wanted = mode === "ok" ? [button.ok, button.yes] : [button.cancel, button.no];
  return (
    wanted.find((id) => ids.includes(id)) ??
    (mode === "ok" ? controlMeant(modal, button.ok) : undefined)
  );
}
