// A script's dialog, shown and answered in the debug console.
import { isField, nameOf } from "../../protocols/text/dialog-answer.js";
import { BrokerError } from "../../protocols/errors.js";
import { benchOf } from "../../protocols/ids.js";
import type { Control, DismissMode, Modal } from "../../protocols/model/dialogs.js";
import type { Debuggee } from "./debuggee.js";

const isCaption = ({ className }: Control): boolean => /^Static$/i.test(className);

function describeDialogControl(control: Control): string {
  const { controlId, text, items, isChecked, isEnabled } = control;
  if (isCaption(control)) return text;
  const value = isField(control) ? ` = ${JSON.stringify(text)}` : "";
  const box = isChecked === undefined ? "" : isChecked ? "[x] " : "[ ] ";
  const choices = items ? ` (${items.join(" | ")})` : "";
  return `${controlId}: ${box}${nameOf(control)}${value}${choices}${isEnabled ? "" : " (disabled)"}`;
}

export function describeDialog({ title, controls }: Modal): string {
  const labels = new Set(controls.map(({ label }) => label));
  const shown = controls.filter((c) => c.isVisible && !(isCaption(c) && labels.has(c.text)));
  return [
    `Dialog "${title}"`,
    ...shown.map((control) => `  ${describeDialogControl(control)}`),
    "Answer with .fill FIELD TEXT, .click BUTTON, .ok or .cancel, giving a number or a name.",
  ].join("\n");
}

/** The topmost of this session's dialogs. */
export async function openDialog(debuggee: Debuggee): Promise<Modal> {
  const { modals } = await debuggee.call("debug_current_state", {});
  const modal = modals?.at(-1);
  if (modal) return modal;
  throw new BrokerError("NOT_FOUND", "The script has no dialog open.", {
    remedy: "One is shown here as soon as it opens.",
  });
}

/** The control whose number or name begins `words`, and the words after that. */
function pick(modal: Modal, controls: Control[], words: string): [Control, string] {
  const [match] = controls
    .flatMap((control) =>
      [`${control.controlId}`, nameOf(control)].map((name) => ({ control, name })),
    )
    .filter(({ name }) => name && `${words} `.toLowerCase().startsWith(`${name.toLowerCase()} `))
    .sort((a, b) => b.name.length - a.name.length);
  if (match) return [match.control, words.slice(match.name.length + 1)];
  const names = controls.map((control) => `${control.controlId} (${nameOf(control)})`).join(", ");
  throw new BrokerError("NOT_FOUND", `"${modal.title}" has nothing called "${words}".`, {
    remedy: names ? `Give one of: ${names}.` : "Type .dialog to see what it has.",
  });
}

const addressOf = ({ sessionId }: Debuggee, { hwnd }: Modal): { bench: string; hwnd: number } => ({
  bench: benchOf(sessionId),
  hwnd,
});

export async function fill(debuggee: Debuggee, words: string): Promise<string> {
  const modal = await openDialog(debuggee);
  const [field, text] = pick(modal, modal.controls.filter(isField), words);
  const { previousText } = await debuggee.context.client.call("ui_modal_fill", {
    ...addressOf(debuggee, modal),
    controlId: field.controlId,
    text,
  });
  return `${nameOf(field) || field.controlId} = "${text}" (was "${previousText}")`;
}

export async function click(debuggee: Debuggee, words: string): Promise<string> {
  const modal = await openDialog(debuggee);
  const buttons = modal.controls.filter((control) => !isField(control) && !isCaption(control));
  const [button] = pick(modal, buttons, words);
  const { controlId } = button;
  await debuggee.context.client.call("ui_modal_click", {
    ...addressOf(debuggee, modal),
    controlId,
  });
  return `Clicked ${nameOf(button)}.`;
}

export async function dismiss(debuggee: Debuggee, mode: DismissMode): Promise<string> {
  const modal = await openDialog(debuggee);
  await debuggee.context.client.call("ui_modal_dismiss", { ...addressOf(debuggee, modal), mode });
  return `Answered "${modal.title}" with ${mode}.`;
}
