import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Variable } from "../../../../protocols/model/debug.js";
import { may } from "../lib/account.js";
import { call, Failure } from "../lib/api.js";
import { Panel } from "../ui/controls.js";
import { Row } from "./variables.js";
import type { TimelineSelection } from "./timeline-selection.js";

const ANSWERS_KEPT = 20;

interface Answer {
  id: number;
  stopSeq: number;
  outcome: Variable | Failure;
}

/** On the bench it runs code, which a viewer may not. A replay gives a viewer what was recorded. */
export function Evaluate({
  view,
  frameId,
}: {
  view: TimelineSelection;
  frameId: number | undefined;
}): VNode | null {
  const [expression, setExpression] = useState("");
  const [answers, setAnswers] = useState<Answer[]>([]);
  const { stopSeq, isNow } = view;
  if (isNow && !(may("debug_evaluate") && view.history.latest.capabilities?.includes("evaluate")))
    return null;
  const hasNoStop = isNow ? !view.isStopped : view.stopSeq === 0;

  const evaluate = async (): Promise<void> => {
    const outcome = await view
      .ask((sessionId) => call("debug_evaluate", { sessionId, expression, frameId }))
      .then(({ result, ...rest }) => ({ name: expression, value: result, ...rest }), Failure.from);
    if (!(outcome instanceof Failure)) setExpression("");
    setAnswers((old) =>
      [{ id: (old[0]?.id ?? 0) + 1, stopSeq, outcome }, ...old].slice(0, ANSWERS_KEPT),
    );
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!hasNoStop) void evaluate();
  };
  return (
    <Panel title="Evaluate" class="evaluate">
      <form onSubmit={submit}>
        <input
          class="mono"
          aria-label="Expression"
          placeholder={isNow ? "An expression, run on the bench" : "An expression, at this moment"}
          required
          autocomplete="off"
          spellcheck={false}
          // A truly disabled field would drop the keyboard's focus at each step.
          aria-disabled={hasNoStop}
          readOnly={hasNoStop}
          value={expression}
          onInput={({ currentTarget }) => setExpression(currentTarget.value)}
        />
      </form>
      <ul class="variables scroll" aria-live="polite">
        {answers
          .filter((answer) => answer.stopSeq === stopSeq)
          .map(({ id, outcome }) =>
            outcome instanceof Failure ? (
              <li key={id} class="hint bad">
                {outcome.message}
              </li>
            ) : (
              <Row key={id} view={view} variable={outcome} />
            ),
          )}
      </ul>
    </Panel>
  );
}
