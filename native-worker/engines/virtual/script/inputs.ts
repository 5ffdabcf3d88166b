// What a script learns from outside, and so what may differ between two of its runs. The log keeps
// all of it, so that a later run can be given the same.
import type { ClockRuns } from "../../../../protocols/model/inputs.js";
import type { ScriptSetup } from "../messages.js";
import type { ScriptChannel } from "./channel.js";
import type { Realm } from "./realm.js";

export interface ScriptInputs {
  nowMs(): number;
  random(): number;
}

/** For an expression of the debugger's, which must neither use up nor add to the run's inputs. */
const unrecorded: ScriptInputs = { nowMs: Date.now, random: Math.random };

/** Plays back what an earlier run recorded, if the launch has that, and records this run's inputs. */
export function recordedInputs(channel: ScriptChannel, { seed, clock }: ScriptSetup): ScriptInputs {
  const readClock = playBack(clock);
  return {
    nowMs() {
      const ms = readClock();
      channel.write(["clock", ms]);
      return ms;
    },
    // The launch's seed is in the log, so the numbers need not be.
    random: randomFrom(seed),
  };
}

/** Makes `Date` and `Math.random` read from `inputs`. */
export function connectInputs(realm: Realm, channel: ScriptChannel, inputs: ScriptInputs): void {
  const current = (): ScriptInputs => (channel.evaluating ? unrecorded : inputs);
  const now = (): number => current().nowMs();

  const { global } = realm;
  const RealDate = global.Date;
  global.Math.random = realm.gate(() => current().random());
  RealDate.now = realm.gate(now);
  global.Date = RealDate.prototype.constructor = realm.proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], newTarget) as object,
  });
}

/** A Weyl sequence through MurmurHash3's finalizer. Recordings depend on it: never change it. */
function randomFrom(seed: number): () => number {
  let state = (seed ^ Math.floor(seed / 2 ** 32)) | 0;
  const next = (): number => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

/** The recorded readings; after them, a clock that goes on from the last. */
function playBack(recorded: ClockRuns = []): () => number {
  let [index, used, offsetMs] = [0, 0, 0];
  return () => {
    const run = recorded[index];
    if (!run) return Date.now() + offsetMs;
    const [ms, count] = run;
    if (++used >= count) [index, used] = [index + 1, 0];
    if (index === recorded.length) offsetMs = ms - Date.now();
    return ms;
  };
}
