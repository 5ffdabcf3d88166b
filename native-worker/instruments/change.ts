// Changes of settings that each take a turn of their own.
import type { AcquisitionState, Settings } from "../../protocols/model/instruments.js";
import type { SettingsChange } from "../../protocols/model/instruments.js";
import { checkChannels, configure, readSettings } from "./configure.js";
import type { Instrument } from "./instrument.js";

export function change(
  instrument: Instrument,
  wanted: SettingsChange,
  signal: AbortSignal,
  limits = instrument.config.limits,
): ReturnType<typeof configure> {
  return instrument.checkedTurn(signal, async (scope) => {
    await instrument.unread.beforeChange(scope);
    return configure(scope, wanted, limits);
  });
}

export interface AsFound {
  settings: Settings;
  state: AcquisitionState;
}

/** The first turn of work that will change much, and may have to put it all back. */
export function noteAsFound(
  instrument: Instrument,
  channels: number[],
  signal: AbortSignal,
): Promise<AsFound> {
  return instrument.checkedTurn(signal, async (scope) => {
    checkChannels(scope, channels);
    await instrument.unread.beforeChange(scope);
    return { settings: await readSettings(scope), state: await scope.driver.state(scope.scpi) };
  });
}

/** Cannot be cancelled, and ignores the bench's limits, which the settings may have been outside. */
export function putBack(
  instrument: Instrument,
  { settings, state }: AsFound,
): ReturnType<typeof configure> {
  return instrument.checkedTurn(new AbortController().signal, async (scope) => {
    // On some makes, to run is to choose the auto sweep, so the settings must come after it.
    await instrument.unread.act(scope, "run");
    const restored = await configure(scope, settings, {});
    if (state === "stopped") await instrument.unread.act(scope, "stop");
    return restored;
  });
}
