// The channels, one above another, with what is laid over them.
import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { formatSi } from "../../../signals/format.js";
import { dragging, percent, shareAcross } from "../lib/dragging.js";
import { clamp } from "../lib/format.js";
import { press, useLoad, useSize } from "../lib/hooks.js";
import { Plot } from "./plot.js";
import { centred, shareOf, valueAt, widthOf, type Span } from "./span.js";
import { onSample, readSpan, timeDigits, type Wave } from "./wave.js";

export type Cursors = { A?: number; B?: number };
export type Marker = { label: string; timeS: number };

/** How far the wheel travels to zoom by a factor of two. */
const DOUBLING_PX = 200;

interface Props {
  wave: Wave;
  span: Span;
  markers: Marker[];
  cursors: Cursors;
  onZoom: (factor: number, share: number) => void;
  onPan: (share: number) => void;
  onCursors: (cursors: Cursors) => void;
}

export function Lanes({ wave, span, markers, cursors, onZoom, onPan, onCursors }: Props): VNode {
  const glass = useRef<HTMLDivElement>(null);
  const widthPx = useSize(glass).width * devicePixelRatio;
  const { value: detail, isStale } = useLoad(
    async () => ({ span, traces: await readSpan(wave, span, widthPx) }),
    [span, widthPx],
  );
  // While the next read is on its way, the overview stands in where the last covers too little.
  const covered = detail
    ? Math.min(detail.span[1], span[1]) - Math.max(detail.span[0], span[0])
    : 0;
  const traces = covered > 0.45 * widthOf(span) ? detail?.traces : undefined;

  const held = useRef(0);
  const pan = (share: number, isStart: boolean): void => {
    if (!isStart) onPan(held.current - share);
    held.current = share;
  };
  const wheel = (event: WheelEvent): void => {
    event.preventDefault();
    const area = glass.current as Element;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) onPan(event.deltaX / area.clientWidth);
    else onZoom(2 ** (event.deltaY / DOUBLING_PX), shareAcross(area, event));
  };
  const inSight = (timeS: number): boolean => timeS >= span[0] && timeS <= span[1];

  const cursor = ([name, timeS]: [string, number]): VNode => {
    const move = (to: number): void =>
      onCursors({ ...cursors, [name]: onSample(wave, clamp(to, ...span)) });
    const stepS = Math.max(wave.sampleIntervalS, widthOf(span) / 200);
    const keys = { ArrowLeft: () => move(timeS - stepS), ArrowRight: () => move(timeS + stepS) };
    return (
      <div
        key={name}
        class="cursor"
        style={{ left: percent(shareOf(timeS, span)) }}
        role="slider"
        tabIndex={0}
        aria-label={`Cursor ${name}`}
        aria-valuenow={Math.round(100 * shareOf(timeS, span))}
        aria-valuetext={formatSi(timeS, "s", timeDigits(wave))}
        onKeyDown={(event) => press(keys, event)}
        {...dragging(glass, (share, isStart) => isStart || move(valueAt(share, span)))}
      >
        <span>{name}</span>
      </div>
    );
  };

  return (
    <div class="channels" aria-busy={isStale}>
      {wave.channels.map(({ name, unit, range, overview }, index) => (
        <Plot
          label={name}
          traces={[traces?.[index] ?? overview]}
          x={{ range: span, unit: "s", isBare: index < wave.channels.length - 1 }}
          y={{ range, unit }}
        >
          <span class={`channel ${overview.colour}`}>{name}</span>
        </Plot>
      ))}
      <div ref={glass} class="glass" onWheel={wheel} {...dragging(glass, pan)}>
        {markers
          .filter(({ timeS }) => inSight(timeS))
          .map(({ label, timeS }) => (
            <div class="marker" style={{ left: percent(shareOf(timeS, span)) }}>
              <span>{label}</span>
            </div>
          ))}
        {Object.entries(cursors)
          .filter(([, timeS]) => inSight(timeS))
          .map(cursor)}
      </div>
    </div>
  );
}

/** The whole of the first channel, with the part in view framed. */
export function Overview({
  wave,
  span,
  onMove,
}: {
  wave: Wave;
  span: Span;
  onMove: (span: Span) => void;
}): VNode {
  const box = useRef<HTMLDivElement>(null);
  const {
    whole,
    channels: [first],
  } = wave;
  const points = useMemo(() => {
    const { x, y } = first?.overview ?? { x: [], y: [] };
    return x
      .flatMap((timeS, index) => {
        const value = y[index] ?? null;
        return first && timeS !== null && value !== null
          ? [shareOf(timeS, whole), 1 - shareOf(value, first.range)]
          : [];
      })
      .join(" ");
  }, [wave]);
  const move = (share: number): void =>
    onMove(centred(valueAt(share, whole), widthOf(span), whole));
  return (
    <div ref={box} class="overview" aria-hidden="true" {...dragging(box, move)}>
      <svg viewBox="0 0 1 1" preserveAspectRatio="none">
        <polyline points={points} />
      </svg>
      <div
        style={{
          left: percent(shareOf(span[0], whole)),
          width: percent(widthOf(span) / widthOf(whole)),
        }}
      />
    </div>
  );
}
