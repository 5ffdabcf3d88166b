import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MappedPosition } from "../../../../protocols/model/debug.js";
import { baseName } from "../../../../protocols/text/paths.js";
import type { OwnedBreakpoint } from "../../../../statecharts/index.js";
import { may, me } from "../lib/account.js";
import { call } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { Panel, Segments, Select } from "../ui/controls.js";
import { attempt } from "../ui/notices.js";
import { Await, Hint } from "../ui/states.js";
import { Code, type Dot } from "./code.js";
import type { TimelineSelection } from "./timeline-selection.js";

interface Props {
  view: TimelineSelection;
  place: Omit<MappedPosition, "column"> | undefined;
  isTop: boolean;
}

export function Source({ view, place, isTop }: Props): VNode {
  const { session, shown, history } = view;
  const { program = "", bundle } = history.latest.created?.launch ?? {};
  const script = bundle?.script.path ?? program;
  const written = bundle?.sources.map(({ path }) => path) ?? [];

  const [wantsGenerated, setWantsGenerated] = useState(false);
  // A file that was picked by hand gives way when the script stops somewhere else.
  const [picked, pick] = useState<{ path: string; place: unknown }>();
  const byHand = picked?.place === place ? picked?.path : undefined;
  const original = byHand ?? place?.source ?? bundle?.path ?? program;
  const path = wantsGenerated ? script : original;
  const line = [place, place?.generated].find((side) => side?.source === path)?.line;
  const text = useLoad(() => session.source(path), [path]);

  const showSide = (generated: boolean): void => {
    setWantsGenerated(generated);
    if (!generated && original === script) pick({ path: written[0] ?? script, place });
  };
  const toggle = (line: number): void => void attempt(() => toggleBreakpoint(view, path, line));
  const tools = (
    <>
      <span class="mono place" title={path}>
        {baseName(path)}
        {line !== undefined && `:${line}`}
      </span>
      {written.length > 1 && path !== script && (
        <Select
          label="File"
          options={written.map((file) => [file, baseName(file)] as const)}
          value={path}
          onChange={(path) => pick({ path, place })}
        />
      )}
      {written.length > 0 && (
        <Segments
          label="Show"
          options={[
            [false, "TypeScript"],
            [true, "Generated"],
          ]}
          value={path === script}
          onChange={showSide}
        />
      )}
    </>
  );
  return (
    <Panel title="Source" class="source" tools={tools}>
      <Faults view={view} />
      <Await loaded={text} what="Reading the source">
        {({ source, text: code, omittedChars }) => (
          <>
            <Code
              key={source}
              path={source}
              text={code}
              line={text.isStale ? undefined : line}
              isCurrent={isTop && view.isStopped}
              dots={shown.breakpoints.flatMap((breakpoint) => dotOf(breakpoint, path))}
              onToggle={view.isNow && may("debug_set_breakpoints") ? toggle : undefined}
            />
            {omittedChars && (
              <Hint>The last {counted(omittedChars, "character")} are not shown.</Hint>
            )}
          </>
        )}
      </Await>
    </Panel>
  );
}

function Faults({ view: { shown, history } }: { view: TimelineSelection }): VNode | null {
  const thrown = shown.state === "paused" ? shown.stop?.exception : undefined;
  const error = shown.state === "terminated" ? history.latest.ending?.error : undefined;
  const text = thrown ? `${thrown.name}: ${thrown.message}` : error?.message;
  return text === undefined ? null : <div class="callout bad mono">{text}</div>;
}

function lineIn(
  path: string,
  { source, target, binding, spec }: OwnedBreakpoint,
): number | undefined {
  if (source === path) return binding?.verified ? binding.line : spec.line;
  return target?.source === path ? target.line : undefined;
}

function dotOf(breakpoint: OwnedBreakpoint, path: string): Dot[] {
  const { owner, spec, binding } = breakpoint;
  const { message } = binding ?? breakpoint;
  const line = lineIn(path, breakpoint);
  const terms = [spec.condition, spec.hitCondition, spec.logMessage, message].filter(Boolean);
  const title = [`Breakpoint of ${owner}`, ...terms].join("\n");
  return line === undefined ? [] : [{ line, title, isBound: binding?.verified === true }];
}

/** Changes only this browser's own breakpoints. */
function toggleBreakpoint(
  { session, shown }: TimelineSelection,
  path: string,
  line: number,
): Promise<unknown> {
  const own = shown.breakpoints.filter(({ owner }) => owner === me().client);
  const there = own.find((breakpoint) => lineIn(path, breakpoint) === line);
  const source = there?.source ?? path;
  const kept = own.filter((set) => set.source === source && set !== there).map(({ spec }) => spec);
  const lines = there ? kept : [...kept, line];
  return call("debug_set_breakpoints", { sessionId: session.id, source, lines });
}
