// The charts that a script made.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SeriesResult } from "../../../../protocols/operations/analyzer.js";
import type { Result } from "../../../../protocols/operations/index.js";
import { count } from "../lib/format.js";
import { Panel, Select } from "../ui/controls.js";
import { Empty } from "../ui/states.js";
import { channelColour, Plot } from "./plot.js";
import { rangeOf } from "./span.js";

interface Props {
  charts: Result<"analyzer_results">["charts"];
  /** The title, or the number, of the chart that a link asks for. */
  first: string | null;
}

export function Charts({ charts, first }: Props): VNode {
  const titled = charts.findIndex(({ title }) => title === first);
  const [chosen, choose] = useState(titled >= 0 ? String(titled) : (first ?? "0"));
  const chart = charts[Number(chosen)] ?? charts[0];
  if (!chart) return <Empty icon="wave" title="This session has no waveform, and made no chart" />;

  const options = charts.map(
    ({ title }, index) => [String(index), title || "Other series"] as const,
  );
  const tools =
    charts.length > 1 ? (
      <Select label="Chart" options={options} value={chosen} onChange={choose} />
    ) : (
      <span>{chart.title}</span>
    );
  const shown = chart.series.filter(({ hidden }) => !hidden);
  // Series in different units get a plot each, over one x axis.
  const axes = [...new Set(shown.map(({ axis }) => axis))];
  const range = rangeOf(
    shown.flatMap(({ x }) => (x ? [x.min, x.max] : [])),
    0,
  );
  return (
    <Panel title="Chart" class="charts" tools={tools}>
      {axes.map((unit, index) => {
        const series = shown.filter(({ axis }) => axis === unit);
        const colourOf = (one: SeriesResult): string => channelColour(shown.indexOf(one) + 2);
        return (
          <Plot
            label={`${chart.title}: ${unit}`}
            traces={series.map((one) => ({
              x: column(one, 0),
              y: column(one, 1),
              colour: colourOf(one),
            }))}
            x={{ range, unit: "", isBare: index < axes.length - 1 }}
            y={{ range: rangeOf(series.flatMap(({ y }) => (y ? [y.min, y.max] : []))), unit: "" }}
          >
            <ul class="key">
              {series.map((one) => (
                <li class={colourOf(one)}>
                  {one.name} <span class="dim">{describe(one)}</span>
                </li>
              ))}
            </ul>
          </Plot>
        );
      })}
    </Panel>
  );
}

const column = ({ points }: SeriesResult, index: number): (number | null)[] =>
  points.map((point) => point[index] ?? null);

const describe = ({ axis, points, pointCount }: SeriesResult): string =>
  points.length < pointCount
    ? `${axis}, ${count(points.length)} of ${count(pointCount)} points`
    : axis;
