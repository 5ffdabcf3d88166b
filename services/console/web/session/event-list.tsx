import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { MarkKind } from "../../../../protocols/events/catalog.js";
import { clamp, classes, duration } from "../lib/format.js";
import { press, useSize } from "../lib/hooks.js";
import { sessionHref } from "../lib/route.js";
import { Panel } from "../ui/controls.js";
import { labelOf } from "./history.js";
import type { TimelineSelection } from "./timeline-selection.js";

const ROW_PX = 24;
const SPARE_ROWS = 4;

/** Only the rows in sight exist, so its cost does not grow with the session. */
export function EventList({ view }: { view: TimelineSelection }): VNode {
  const { marks } = view.history;
  const box = useRef<HTMLDivElement>(null);
  const { height } = useSize(box);
  const [topPx, setTopPx] = useState(0);
  useLayoutEffect(() => {
    const list = box.current as HTMLDivElement;
    const rowPx = view.index * ROW_PX;
    if (height > 0)
      list.scrollTop = clamp(list.scrollTop, rowPx + 3 * ROW_PX - height, rowPx - 2 * ROW_PX);
    setTopPx(list.scrollTop);
  }, [view.index, height]);

  const first = Math.max(0, Math.floor(topPx / ROW_PX) - SPARE_ROWS);
  const length = Math.min(marks.length - first, Math.ceil(height / ROW_PX) + 2 * SPARE_ROWS);
  const keys = {
    ArrowUp: () => view.goTo(view.index - 1),
    ArrowDown: () => view.goTo(view.index + 1),
  };
  return (
    <Panel title="Events" class="events">
      <div
        ref={box}
        class="scroll"
        tabIndex={0}
        onScroll={({ currentTarget }) => setTopPx(currentTarget.scrollTop)}
        onKeyDown={(event) => press(keys, event)}
      >
        <div style={{ height: `${marks.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
          {Array.from({ length }, (_, row) => (
            <Row view={view} index={first + row} />
          ))}
        </div>
      </div>
    </Panel>
  );
}

function Row({ view, index }: { view: TimelineSelection; index: number }): VNode | null {
  const { marks, actors } = view.history;
  const [start, mark] = [marks[0], marks[index]];
  if (!start || !mark) return null;
  const [what, detail = ""] = labelOf(mark);
  const choose = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    view.goTo(index);
  };
  return (
    <a
      class={classes({ event: true, later: index > view.index })}
      href={sessionHref(view.session.id, mark.event.seq)}
      title={`${actors[mark.lane]}: ${what} ${detail}`}
      tabIndex={-1}
      aria-current={index === view.index}
      onClick={choose}
    >
      <Mark kind={mark.kind} text={what} />
      <span class="detail">{detail}</span>
      <time>{duration(Date.parse(mark.event.at) - Date.parse(start.event.at))}</time>
    </a>
  );
}

/** The theme has a colour under the name of each kind. */
export const Mark = ({ kind, text }: { kind: MarkKind; text: string }): VNode => (
  <span class={`mark ${kind}`} style={{ "--kind": `var(--${kind})` }}>
    {text}
  </span>
);
