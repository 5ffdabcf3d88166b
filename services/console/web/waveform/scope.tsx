// One waveform: its traces, and all that is read off them.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Result } from "../../../../protocols/operations/index.js";
import { formatSi } from "../../../signals/format.js";
import { count } from "../lib/format.js";
import { useKeys, useLoad } from "../lib/hooks.js";
import { Button, Panel } from "../ui/controls.js";
import { Charts } from "./charts.js";
import { Lanes, Overview, type Cursors, type Marker } from "./lanes.js";
import { CursorReadout, Measurements } from "./readouts.js";
import { centred, panned, valueAt, widthOf, zoomed, type Span } from "./span.js";
import { Spectrum } from "./spectrum.js";
import { onSample, timeDigits, timesOf, type Wave } from "./wave.js";

const LEAST_SAMPLES = 8;
/** How much of the whole a link to a sample shows. */
const LINKED_SHARE = 1 / 10;

interface Props {
  wave: Wave;
  results: Result<"analyzer_results"> | undefined;
  query: URLSearchParams;
  /** The time of the sample that the address links to. */
  linkedS: number | undefined;
}

export function Scope({ wave, results, query, linkedS }: Props): VNode {
  const { whole, sampleIntervalS } = wave;
  const leastS = LEAST_SAMPLES * sampleIntervalS;
  const around = (timeS: number): Span =>
    centred(timeS, Math.max(leastS, widthOf(whole) * LINKED_SHARE), whole);
  const [span, setSpan] = useState(linkedS === undefined ? whole : around(linkedS));
  const [cursors, setCursors] = useState<Cursors>(linkedS === undefined ? {} : { A: linkedS });

  const zoom = (factor: number, share = 0.5): void =>
    setSpan((old) => zoomed(old, factor, share, whole, leastS));
  const pan = (share: number): void => setSpan((old) => panned(old, share * widthOf(old), whole));
  const hasCursors = Object.keys(cursors).length === 2;
  const across = (share: number): number => onSample(wave, valueAt(share, span));
  const toggleCursors = (): void =>
    setCursors(hasCursors ? {} : { A: cursors.A ?? across(1 / 3), B: across(2 / 3) });
  useKeys({
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    "0": () => setSpan(whole),
    c: toggleCursors,
    ArrowLeft: () => pan(-0.1),
    ArrowRight: () => pan(0.1),
  });

  const { A, B } = cursors;
  const between: Span | undefined =
    A !== undefined && B !== undefined ? [Math.min(A, B), Math.max(A, B)] : undefined;
  const { value: markers = [] } = useLoad(async () => {
    const set = results?.markers ?? [];
    const timesS = await timesOf(
      wave,
      set.map(({ position }) => position),
    );
    return set.map(({ label }, at) => ({ label, timeS: timesS[at] ?? NaN }));
  }, [wave, results]);
  const tools = (
    <>
      <span class="dim place" role="status" aria-label="Span">
        {formatSi(widthOf(span), "s")}
        {!wave.isUneven && ` · ${count(Math.round(widthOf(span) / sampleIntervalS) + 1)} samples`}
      </span>
      <span class="segments">
        <button aria-pressed={hasCursors} title="Cursors (C)" onClick={toggleCursors}>
          Cursors
        </button>
      </span>
      <span class="segments">
        <Button bare icon="minus" label="Zoom out" keys="-" onPress={() => zoom(2)} />
        <Button bare icon="plus" label="Zoom in" keys="+" onPress={() => zoom(0.5)} />
        <Button bare icon="fit" label="Show all" keys="0" onPress={() => setSpan(whole)} />
      </span>
    </>
  );
  return (
    <div class="scope tiles">
      <Panel title="Traces" class="traces" tools={tools}>
        {wave.notes.map((note) => (
          <div class="callout">{note}</div>
        ))}
        <Overview wave={wave} span={span} onMove={setSpan} />
        <Lanes
          {...{ wave, span, markers, cursors }}
          onZoom={zoom}
          onPan={pan}
          onCursors={setCursors}
        />
      </Panel>
      <div class="analyses tiles">
        <Spectrum wave={wave} span={between ?? span} />
        {results && results.charts.length > 0 && (
          <Charts charts={results.charts} first={query.get("chart")} />
        )}
      </div>
      <div class="readouts tiles">
        <Measurements wave={wave} span={between ?? span} where={between ? "A to B" : "in view"} />
        <CursorReadout wave={wave} cursors={cursors} />
        {results && (
          <Markers
            wave={wave}
            markers={markers}
            omitted={results.omitted?.markers}
            onChoose={(timeS) => setSpan(around(timeS))}
          />
        )}
      </div>
    </div>
  );
}

interface MarkersProps {
  wave: Wave;
  markers: Marker[];
  omitted: number | undefined;
  onChoose: (timeS: number) => void;
}

const Markers = ({ wave, markers, omitted, onChoose }: MarkersProps): VNode => (
  <Panel title="Markers" class="markers">
    <div class="scroll">
      {markers.map(({ label, timeS }) => (
        <button class="choice" onClick={() => onChoose(timeS)}>
          <span class="name">{label}</span>
          <span class="dim">{formatSi(timeS, "s", timeDigits(wave))}</span>
        </button>
      ))}
      {markers.length === 0 && <p class="hint">The script has set none.</p>}
      {omitted && <p class="hint">And {count(omitted)} more.</p>}
    </div>
  </Panel>
);
