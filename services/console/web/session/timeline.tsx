// Every moment, in a lane for its actor. Moments are evenly spaced, because an agent's bursts and
// a person's pauses differ too much in length to share a time axis.
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { MARKS, type MarkKind } from "../../../../protocols/events/catalog.js";
import { dragging, percent } from "../lib/dragging.js";
import { outage } from "../lib/feed.js";
import { clamp, count, when } from "../lib/format.js";
import { useKeys, useSize } from "../lib/hooks.js";
import { useStore } from "../lib/store.js";
import { colourOf, isDark } from "../lib/theme.js";
import { Button, Lamp, Panel } from "../ui/controls.js";
import { Mark } from "./event-list.js";
import { labelOf, type TimelineMark } from "./history.js";
import type { TimelineSelection } from "./timeline-selection.js";

type Props = { view: TimelineSelection };

const LANE_PX = 20;
const MOST_LANES = 6;
const SHORT_MARKS: MarkKind[] = ["step", "output", "note"];
const LEGEND: MarkKind[] = ["command", "stop", "dialog", "output", "fault"];

export function Timeline({ view }: Props): VNode {
  const { history, index, mark, session } = view;
  const { actors, marks } = history;
  const liveTone = useStore(outage) ? "off" : "good";
  const tenth = Math.ceil(marks.length / 10);
  const jumps = [
    { icon: "first", label: "First moment", keys: "Home", onPress: () => view.goTo(0) },
    { icon: "left", label: "Previous stop", keys: "Shift+←", onPress: () => view.goToStop(-1) },
    { icon: "right", label: "Next stop", keys: "Shift+→", onPress: () => view.goToStop(1) },
    { icon: "last", label: "Latest moment", keys: "End", onPress: () => view.goTo(Infinity) },
  ] as const;
  useKeys({
    ArrowLeft: () => view.goTo(index - 1),
    ArrowRight: () => view.goTo(index + 1),
    "Shift+ArrowLeft": () => view.goToStop(-1),
    "Shift+ArrowRight": () => view.goToStop(1),
    PageUp: () => view.goTo(index - tenth),
    PageDown: () => view.goTo(index + tenth),
    Home: () => view.goTo(0),
    End: () => view.goTo(Infinity),
  });
  const lanes =
    actors.length > MOST_LANES ? [...actors.slice(0, MOST_LANES - 1), "others"] : actors;
  const tools = (
    <>
      <span class="segments">
        {jumps.map((jump) => (
          <Button bare {...jump} />
        ))}
      </span>
      <Lamp tone={view.isNow ? liveTone : "info"}>{view.isNow ? "live" : "replay"}</Lamp>
      {session.isLive && !view.isNow && (
        <Button label="Back to live" onPress={() => view.goTo(Infinity)} />
      )}
      <span class="dim">
        {count(index + 1)} of {count(marks.length)} · {when(mark.event.at)}
      </span>
      <span class="legend roomy">
        {LEGEND.map((kind) => (
          <Mark kind={kind} text={kind} />
        ))}
      </span>
    </>
  );
  return (
    <Panel title="Timeline" class="timeline" tools={tools}>
      <div class="lanes">
        <ul aria-label="Actors">
          {lanes.map((actor) => (
            <li title={actor}>{actor}</li>
          ))}
        </ul>
        <Scrubber view={view} laneCount={lanes.length} />
      </div>
    </Panel>
  );
}

function Scrubber({ view, laneCount }: Props & { laneCount: number }): VNode {
  const { marks } = view.history;
  const [box, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const { width } = useSize(box);
  useLayoutEffect(
    () => draw(canvas.current as HTMLCanvasElement, marks, width, laneCount),
    [marks.length, width, useStore(isDark)],
  );
  const scrub = (share: number): void =>
    view.goTo(clamp(Math.floor(share * marks.length), 0, marks.length - 1));
  return (
    <div
      ref={box}
      class="scrubber"
      role="slider"
      tabIndex={0}
      aria-label="Moment"
      aria-valuemin={1}
      aria-valuemax={marks.length}
      aria-valuenow={view.index + 1}
      aria-valuetext={labelOf(view.mark).join(" ").trim()}
      {...dragging(box, scrub)}
    >
      <canvas ref={canvas} style={{ height: `${laneCount * LANE_PX}px` }} />
      <div class="playhead" style={{ left: percent((view.index + 0.5) / marks.length) }} />
    </div>
  );
}

/** Draws one mark for each few pixels of a lane, however many moments fall there. */
function draw(
  canvas: HTMLCanvasElement,
  marks: TimelineMark[],
  width: number,
  laneCount: number,
): void {
  const columns = Math.min(marks.length, Math.floor(width / 3));
  const ranks = new Int8Array(columns * laneCount).fill(-1);
  marks.forEach(({ lane, kind }, index) => {
    const cell =
      Math.min(lane, laneCount - 1) * columns + Math.floor((index * columns) / marks.length);
    ranks[cell] = Math.max(ranks[cell] ?? -1, MARKS.indexOf(kind));
  });

  canvas.width = width * devicePixelRatio;
  canvas.height = laneCount * LANE_PX * devicePixelRatio;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const colours = MARKS.map((kind) => colourOf(kind));
  const pitchPx = width / columns;
  const widthPx = clamp(Math.floor(pitchPx - 2), 2, 6);
  ranks.forEach((rank, cell) => {
    const kind = MARKS[rank];
    if (kind === undefined) return;
    const [x, y] = [
      ((cell % columns) + 0.5) * pitchPx,
      (Math.floor(cell / columns) + 0.5) * LANE_PX,
    ];
    const heightPx = SHORT_MARKS.includes(kind) ? 6 : 12;
    pen.fillStyle = colours[rank] as string;
    pen.fillRect(Math.round(x - widthPx / 2), y - heightPx / 2, widthPx, heightPx);
  });
}
