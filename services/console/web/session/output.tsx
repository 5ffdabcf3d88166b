import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { OutputEntry } from "../../../../protocols/model/debug.js";
import {
  parseReport,
  type ReportLink,
  type ReportSpan,
} from "../../../../protocols/text/report-markup.js";
import { counted } from "../lib/format.js";
import { hrefOf } from "../lib/route.js";
import { Button, Link, Panel } from "../ui/controls.js";
import { Hint } from "../ui/states.js";
import type { TimelineSelection } from "./timeline-selection.js";

const TAIL_CHARS = 20_000;
const LONGEST_TAIL_CHARS = 64 * TAIL_CHARS;

export function Output({ view: { history, session, seq } }: { view: TimelineSelection }): VNode {
  const [chars, setChars] = useState(TAIL_CHARS);
  const batches = history.output.countAt(seq);
  const { runs, earlierChars, hasMore } = useMemo(
    () => history.output.tail(batches, chars),
    [batches, chars],
  );
  // Only an analyzer writes reports: in another program's output, a tag is just text.
  const hasMarkup =
    history.latest.created?.engine.kind !== "adapter" ||
    /\.(ajs|apn|aps)$/i.test(scriptOf(history));
  const text = useMemo(() => runs.map((run) => drawRun(run, hasMarkup, session.id)), [runs]);

  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [batches]);

  const tools = earlierChars > 0 && (
    <>
      <span class="dim">{counted(earlierChars, "earlier character")}</span>
      {hasMore && chars < LONGEST_TAIL_CHARS && (
        <Button label="Show more" onPress={() => setChars(chars * 4)} />
      )}
    </>
  );
  return (
    <Panel title="Output" class="output" tools={tools}>
      <div
        ref={box}
        class="scroll"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
          isAtEnd.current = scrollTop + clientHeight >= scrollHeight - 8;
        }}
      >
        {batches > 0 ? <pre>{text}</pre> : <Hint>Nothing has been printed so far.</Hint>}
      </div>
    </Panel>
  );
}

const scriptOf = ({ latest: { created } }: TimelineSelection["history"]): string =>
  created?.launch.bundle?.script.path ?? created?.launch.program ?? "";

function drawRun(
  { category, text }: OutputEntry,
  hasMarkup: boolean,
  session: string,
): ComponentChildren {
  if (category !== "stdout")
    return <span class={category === "stderr" ? "bad" : "dim"}>{text}</span>;
  return hasMarkup ? parseReport(text).map((span) => drawSpan(span, session)) : text;
}

function drawSpan(
  { text, colour, background, link }: ReportSpan,
  session: string,
): ComponentChildren {
  const coloured = colour ? <span style={{ color: colour, background }}>{text}</span> : text;
  return link ? (
    <Link href={hrefOf("/waveform", { session, ...targetOf(link) })}>{coloured}</Link>
  ) : (
    coloured
  );
}

const targetOf = (link: ReportLink): Record<string, string | number> =>
  link.to === "sample" ? { sample: link.position } : { chart: link.view };
