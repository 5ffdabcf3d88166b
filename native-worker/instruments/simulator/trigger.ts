// When a signal meets the trigger's condition.
import type { TriggerSettings } from "../../../protocols/model/instruments.js";
import { firstCrossingS, type Signal } from "./signals/signal.js";

export interface Trigger extends Omit<TriggerSettings, "narrowerThanS" | "widerThanS"> {
  when: "narrower" | "wider";
  widthS: number;
}

/** The trigger's time in the signal's cycle, if one comes. A pulse or runt triggers as it ends. */
export function triggerTimeS(signal: Signal, trigger: Trigger): number | undefined {
  const { type, slope, levelV, upperLevelV, when, widthS } = trigger;
  const isRising = slope === "rising";
  if (type === "edge") return firstCrossingS(signal, levelV, isRising);

  const { periodS, volts, steps } = signal;
  const sign = isRising ? 1 : -1;
  const [nearV, farV] =
    type === "runt" && !isRising ? [upperLevelV, levelV] : [levelV, upperLevelV];
  let start: number | undefined;
  let [wasInside, reachedFar] = [true, false];
  // A pulse may begin in one cycle and end in the next.
  for (let step = 0; step <= 2 * steps; step++) {
    const nowV = volts((step % steps) / steps);
    const isInside = sign * (nowV - nearV) >= 0;
    if (isInside && !wasInside) [start, reachedFar] = [step, false];
    reachedFar ||= sign * (nowV - farV) >= 0;
    if (wasInside && !isInside && start !== undefined) {
      const isNarrower = ((step - start) / steps) * periodS < widthS;
      if (type === "runt" ? !reachedFar : isNarrower === (when === "narrower"))
        return ((step % steps) / steps) * periodS;
    }
    wasInside = isInside;
  }
  return undefined;
}
