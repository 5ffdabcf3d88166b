// Figures read off the waveform, a column for each channel.
import type { VNode } from "preact";
import { formatSi } from "../../../signals/format.js";
import { call } from "../lib/api.js";
import { classes } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { Panel } from "../ui/controls.js";
import { Await, Hint } from "../ui/states.js";
import type { Cursors } from "./lanes.js";
import type { Span } from "./span.js";
import { sampleNearest, timeDigits, type Wave } from "./wave.js";

/** Measuring takes longer than drawing, so it waits until the view has come to rest. */
export const REST_MS = 250;

/** A figure with no unit here has the channel's unit. */
const FIGURES = [
  ["max", "Maximum"],
  ["min", "Minimum"],
  ["peakToPeak", "Peak to peak"],
  ["mean", "Mean"],
  ["rms", "RMS"],
  ["frequencyHz", "Frequency", "Hz"],
  ["periodS", "Period", "s"],
  ["dutyPercent", "Duty", "%"],
  ["riseTimeS", "Rise time", "s"],
  ["fallTimeS", "Fall time", "s"],
  ["overshootPercent", "Overshoot", "%"],
] as const;

const Figure = ({
  value,
  unit,
  why,
}: {
  value: number | null | undefined;
  unit: string;
  why?: string | undefined;
}): VNode => (
  <td class="number" title={why}>
    {typeof value === "number" ? (
      formatSi(value, unit).replace(/^-/, "−")
    ) : (
      <span class="dim">–</span>
    )}
  </td>
);

const Figures = ({ wave, children }: { wave: Wave; children: VNode[] }): VNode => (
  <table class="figures">
    <thead>
      <tr>
        <td />
        {wave.channels.map(({ name, overview }) => (
          <th class={`number ${overview.colour}`} title={name}>
            {name}
          </th>
        ))}
      </tr>
    </thead>
    <tbody>{children}</tbody>
  </table>
);

export function Measurements({
  wave,
  span,
  where,
}: {
  wave: Wave;
  span: Span;
  where: string;
}): VNode {
  const [fromS, toS] = span;
  const loaded = useLoad(
    () => call("data_measure", { ...wave.file, fromS, toS }),
    [fromS, toS],
    REST_MS,
  );
  return (
    <Panel title="Measurements" class="measurements" tools={<span class="dim">{where}</span>}>
      <Await loaded={loaded} what="Measuring">
        {({ channels }) => (
          <div
            class={classes({ scroll: true, stale: loaded.isStale })}
            aria-busy={loaded.isStale}
            tabIndex={0}
          >
            <Figures wave={wave}>
              {FIGURES.map(([figure, title, unit]) => (
                <tr>
                  <th>{title}</th>
                  {channels.map((channel) => (
                    <Figure
                      value={channel[figure]}
                      unit={unit ?? channel.unit}
                      why={channel.reasons?.[figure]}
                    />
                  ))}
                </tr>
              ))}
            </Figures>
          </div>
        )}
      </Await>
    </Panel>
  );
}

export function CursorReadout({ wave, cursors }: { wave: Wave; cursors: Cursors }): VNode {
  const { value: placed = [] } = useLoad(
    () =>
      Promise.all(
        Object.entries(cursors).map(async ([name, timeS]) => ({
          name,
          ...(await sampleNearest(wave, timeS)),
        })),
      ),
    [cursors],
  );
  const [first, second] = placed;
  const apartS = first && second ? Math.abs(second.timeS - first.timeS) : 0;
  const tools = apartS > 0 && (
    <span>
      Δt {formatSi(apartS, "s")} <span class="dim">· {formatSi(1 / apartS, "Hz")}</span>
    </span>
  );
  return (
    <Panel title="Cursors" tools={tools}>
      {placed.length === 0 ? (
        <Hint>Press C for two cursors, then drag them.</Hint>
      ) : (
        <div class="scroll">
          <Figures wave={wave}>
            {placed.map(({ name, timeS, levels }) => (
              <tr>
                <th>
                  <strong>{name}</strong> {formatSi(timeS, "s", timeDigits(wave))}
                </th>
                {wave.channels.map(({ unit }, channel) => (
                  <Figure value={levels[channel]} unit={unit} />
                ))}
              </tr>
            ))}
          </Figures>
        </div>
      )}
    </Panel>
  );
}
