// Holds a record against what the scope says of it by other commands than those that read it.
import { setTimeout as delay } from "node:timers/promises";
import { BrokerError } from "../../protocols/errors.js";
import { tidy } from "../../services/signals/numbers.js";
import type { CodeCounts } from "./code-counts.js";
import type { ConnectedInstrument } from "./identify.js";
import type { Trace } from "./vendors/driver.js";

/** Scopes round the rate and the length that they report. */
const TIME_SLACK = 0.05;
/** A scope measures its screen's trace, which may lack the narrowest spikes of the record. */
const SPIKE_SHARE = 0.02;
/** With fewer samples than this on its screen, a scope interpolates, which adds overshoot. */
const SCREEN_POINTS = 1000;
/** A scope may still give the last measurement while it works out the one just asked for. */
const MEASURING_MS = 300;

/** How the record lies on the scope's screen. */
export interface Screen {
  samples: number;
  showsAll: boolean;
}

const disagreement = (what: string): BrokerError =>
  new BrokerError("INSTRUMENT_ERROR", `The capture disagrees with the scope: ${what}.`, {
    remedy:
      'Nothing was stored. If a knob has moved since the trigger, call device_acquisition with the action "run", and capture afresh. If this persists, the driver does not fit this model or firmware.',
  });

const figure = (value: number): number => tidy(value, 4);

/** Unless the record `isFresh`, the timebase and depth may have changed since it was made. */
export async function checkLength(
  { driver, scpi }: ConnectedInstrument,
  { sampleCount, sampleIntervalS }: Pick<Trace, "sampleCount" | "sampleIntervalS">,
  isFresh: boolean,
): Promise<Screen> {
  const { rateHz, depth } = await driver.sampling(scpi);
  const screenS = driver.divisions * ((await driver.timebase.secondsPerDiv.read(scpi)) ?? 0);
  const spanS = sampleCount * sampleIntervalS;
  if (rateHz !== undefined && Math.abs(rateHz * sampleIntervalS - 1) > TIME_SLACK)
    throw disagreement(
      `its samples are ${sampleIntervalS} s apart, but the rate is ${rateHz} Sa/s`,
    );
  if (isFresh && depth !== undefined && sampleCount > depth * (1 + TIME_SLACK))
    throw disagreement(`it has ${sampleCount} samples, but the depth is ${depth}`);
  if (spanS < screenS * (1 - TIME_SLACK) && (isFresh || sampleCount !== depth)) {
    throw disagreement(
      `its ${sampleCount} samples last ${figure(spanS)} s, but the timebase spans ${figure(screenS)} s`,
    );
  }
  return { samples: screenS / sampleIntervalS, showsAll: spanS < screenS * (1 + TIME_SLACK) };
}

export async function checkVolts(
  { driver, scpi }: ConnectedInstrument,
  channel: number,
  counts: CodeCounts,
  screen: Screen,
): Promise<void> {
  if (counts.clipped > 0) return;
  const [lowV, highV] = counts.rangeV();
  // Of a record that is longer than the screen, the scope may measure any part.
  const [bulkLowV, bulkHighV] = screen.showsAll ? counts.rangeV(SPIKE_SHARE) : [highV, lowV];
  const slackV = 4 * counts.stepV + (highV - lowV) * (screen.samples < SCREEN_POINTS ? 0.15 : 0.03);
  const isBetween = (volts: number | undefined, fromV: number, toV: number): boolean =>
    volts === undefined || (volts >= fromV - slackV && volts <= toV + slackV);

  for (let isLastTry = false; ; isLastTry = true) {
    const minV = await driver.measure(scpi, channel, "min");
    const maxV = await driver.measure(scpi, channel, "max");
    if (isBetween(minV, lowV, bulkLowV) && isBetween(maxV, bulkHighV, highV)) return;
    if (isLastTry) {
      throw disagreement(
        `CH${channel} goes from ${figure(lowV)} to ${figure(highV)}, but the scope measures ${minV ?? "no minimum"} to ${maxV ?? "no maximum"}`,
      );
    }
    await delay(MEASURING_MS);
  }
}
