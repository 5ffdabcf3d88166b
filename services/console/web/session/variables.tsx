import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Scope, Variable } from "../../../../protocols/model/debug.js";
import { call } from "../lib/api.js";
import { classes, count } from "../lib/format.js";
import { useLoad, type Loaded } from "../lib/hooks.js";
import { Panel } from "../ui/controls.js";
import { Icon } from "../ui/icons.js";
import { Hint } from "../ui/states.js";
import type { ShownStop } from "./stack.js";
import type { TimelineSelection } from "./timeline-selection.js";

const PAGE = 100;

interface Props {
  view: TimelineSelection;
  stop: ShownStop | undefined;
  depth: number;
  isStale: boolean;
}

export function Locals({ view, stop, depth, isStale }: Props): VNode {
  const frameId = stop?.frames?.[depth]?.id;
  const tools = stop && !view.isStopped && <span class="dim">at the last stop</span>;
  return (
    <Panel title="Locals" class="locals" tools={tools}>
      <div
        key={`${view.stopSeq} ${frameId}`}
        class={classes({ scroll: true, stale: isStale })}
        tabIndex={0}
      >
        {stop && depth === 0 && <TopFrame view={view} stop={stop} />}
        {depth > 0 && <OuterFrame view={view} frameId={frameId} />}
        {!stop && <Hint>Values appear at each stop.</Hint>}
      </div>
    </Panel>
  );
}

const asVariable = ({ name, variablesReference }: Scope): Variable => ({
  name,
  variablesReference,
  value: "",
});

function TopFrame({ view, stop }: { view: TimelineSelection; stop: ShownStop }): VNode {
  const { locals = [], totalLocals = 0, scopes: [own, ...outer] = [] } = stop;
  return (
    <ul class="variables">
      {[...locals, ...outer.map(asVariable)].map((variable) => (
        <Row view={view} variable={variable} />
      ))}
      {own && (
        <More
          view={view}
          reference={own.variablesReference}
          start={locals.length}
          total={totalLocals}
        />
      )}
    </ul>
  );
}

function OuterFrame({
  view,
  frameId,
}: {
  view: TimelineSelection;
  frameId: number | undefined;
}): VNode {
  const loaded = useLoad(
    () => view.ask((sessionId) => call("debug_scopes", { sessionId, frameId })),
    [],
  );
  const [own, ...outer] = loaded.value?.scopes ?? [];
  return (
    <ul class="variables">
      <Awaited loaded={loaded} />
      {own && <Members view={view} reference={own.variablesReference} start={0} />}
      {outer.map((scope) => (
        <Row view={view} variable={asVariable(scope)} />
      ))}
    </ul>
  );
}

function Awaited({ loaded: { value, failure } }: { loaded: Loaded<unknown> }): VNode | null {
  return value ? null : <li class="hint">{failure?.message ?? "Reading…"}</li>;
}

export function Row({ view, variable }: { view: TimelineSelection; variable: Variable }): VNode {
  const { name, value, type, changed, variablesReference: reference } = variable;
  const [isOpen, setOpen] = useState(false);
  const cells = (
    <>
      <span class="name">{name}</span>
      <span class={`value ${type === "string" || type === "number" ? type : ""}`} title={value}>
        {value}
      </span>
      {changed && <span class="flag">changed</span>}
    </>
  );
  const style = classes({ variable: true, changed });
  if (!reference) return <li class={style}>{cells}</li>;
  return (
    <li>
      <button class={style} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="right" />
        {cells}
      </button>
      {isOpen && (
        <ul>
          <Members view={view} reference={reference} start={0} />
        </ul>
      )}
    </li>
  );
}

interface MembersProps {
  view: TimelineSelection;
  reference: number;
  start: number;
}

function Members({ view, reference, start }: MembersProps): VNode {
  const page = { variablesReference: reference, start, count: PAGE };
  const loaded = useLoad(
    () => view.ask((sessionId) => call("debug_variables", { sessionId, ...page })),
    [],
  );
  if (!loaded.value) return <Awaited loaded={loaded} />;
  const { variables, total } = loaded.value;
  return (
    <>
      {variables.map((variable) => (
        <Row view={view} variable={variable} />
      ))}
      {total === 0 && <li class="hint">empty</li>}
      <More view={view} reference={reference} start={start + variables.length} total={total} />
    </>
  );
}

function More({ total, ...rest }: MembersProps & { total: number }): VNode | null {
  const [isWanted, setWanted] = useState(false);
  if (rest.start >= total) return null;
  if (isWanted) return <Members {...rest} />;
  return (
    <li>
      <button class="variable dim" onClick={() => setWanted(true)}>
        {count(total - rest.start)} more…
      </button>
    </li>
  );
}
