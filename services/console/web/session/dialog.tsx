// A dialog that blocks the script, as a form.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Control, Modal } from "../../../../protocols/model/dialogs.js";
import { isField } from "../../../../protocols/text/dialog-answer.js";
import { may } from "../lib/account.js";
import { call } from "../lib/api.js";
import { Button, Lamp, Panel } from "../ui/controls.js";
import { attempt } from "../ui/notices.js";
import type { TimelineSelection } from "./timeline-selection.js";

/** Win32's ids for OK and Yes. */
const AFFIRMS = [1, 6];

const isTick = ({ isChecked }: Control): boolean => isChecked !== undefined;
const isButton = (control: Control): boolean =>
  /Button$/i.test(control.className) && !isTick(control);

/** Without the & that marks a Windows shortcut key. */
const captionOf = ({ text }: Control): string => text.replace(/&(.)/g, "$1");

export function Dialog({ modal, view }: { modal: Modal; view: TimelineSelection }): VNode {
  const [typed, setTyped] = useState<Record<number, string>>({});
  const target = { hwnd: modal.hwnd, bench: view.history.latest.created?.bench };
  const canAnswer = view.isNow && may("ui_modal_click");
  const labels = new Set(modal.controls.map(({ label }) => label));
  const shown = modal.controls.filter((control) => control.isVisible);
  const buttons = shown.filter(isButton).sort((a, b) => Number(affirms(b)) - Number(affirms(a)));

  const click = (controlId: number): void =>
    void attempt(async () => {
      for (const [field, text] of Object.entries(typed)) {
        await call("ui_modal_fill", { ...target, controlId: Number(field), text });
      }
      setTyped({});
      await call("ui_modal_click", { ...target, controlId });
    });
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    if (event.submitter instanceof HTMLButtonElement) click(Number(event.submitter.value));
  };

  const draw = (control: Control): VNode | false => {
    const { controlId, text, isEnabled, isChecked } = control;
    const disabled = !canAnswer || !isEnabled;
    if (isField(control)) {
      const onType = (text: string): void => setTyped({ ...typed, [controlId]: text });
      return (
        <Field
          control={control}
          text={(canAnswer ? typed[controlId] : undefined) ?? text}
          disabled={disabled}
          onType={onType}
        />
      );
    }
    if (!isTick(control))
      return !isButton(control) && text !== "" && !labels.has(text) && <p>{text}</p>;
    return (
      <label class="tick">
        <input
          type="checkbox"
          checked={isChecked}
          disabled={disabled}
          onClick={() => click(controlId)}
        />
        {captionOf(control)}
      </label>
    );
  };

  return (
    <Panel
      title="Dialog"
      class="dialog"
      tools={<Lamp tone="warn">the script {view.isNow ? "is" : "was"} waiting</Lamp>}
    >
      <form class="scroll" aria-label={modal.title} onSubmit={submit}>
        <h3>{modal.title}</h3>
        {shown.map(draw)}
        {canAnswer && (
          <div class="group">
            {buttons.map((button) => (
              <button
                class={affirms(button) ? "primary" : undefined}
                value={button.controlId}
                disabled={!button.isEnabled}
              >
                {captionOf(button)}
              </button>
            ))}
            {buttons.length === 0 && (
              <Button
                label="Close"
                onPress={() => call("ui_modal_dismiss", { ...target, mode: "close" })}
              />
            )}
          </div>
        )}
      </form>
    </Panel>
  );
}

const affirms = ({ controlId }: Control): boolean => AFFIRMS.includes(controlId);

interface FieldProps {
  control: Control;
  text: string;
  disabled: boolean;
  onType: (text: string) => void;
}

function Field({
  control: { label, controlId, items },
  text,
  disabled,
  onType,
}: FieldProps): VNode {
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    onType(currentTarget.value);
  const field = { value: text, disabled, onInput };
  return (
    <label>
      <span>{label ?? `Field ${controlId}`}</span>
      {items?.length ? (
        <select {...field}>
          {[...new Set([...items, text])].map((item) => (
            <option value={item}>{item}</option>
          ))}
        </select>
      ) : (
        <input {...field} autocomplete="off" />
      )}
    </label>
  );
}
