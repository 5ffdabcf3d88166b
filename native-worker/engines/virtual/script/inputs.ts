// Chance and time are all that differ between two runs of a script, so both are kept in the log.
import type { ClockRuns } from "../../../../protocols/model/commands.js";
import type { ScriptChannel } from "./channel.js";
import type { Realm } from "./realm.js";

/** A Weyl sequence through MurmurHash3's finalizer. Recordings depend on it: never change it. */
export function seedRandom(realm: Realm, outlet: ScriptChannel, seed: number): void {
  let state = (seed ^ Math.floor(seed / 2 ** 32)) | 0;
  const next = (): number => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };
  realm.global.Math.random = realm.gate(() =>
    outlet.evaluating ? Math.random() : ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53,
  );
}

export function recordClock(realm: Realm, outlet: ScriptChannel, recorded: ClockRuns = []): void {
  const readings = readingsFrom(recorded);
  const now = (): number => {
    if (outlet.evaluating) return Date.now();
    const ms = readings();
    outlet.write(["clock", ms]);
    return ms;
  };

  const { global } = realm;
  const RealDate = global.Date;
  RealDate.now = realm.gate(now);
  global.Date = RealDate.prototype.constructor = realm.proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], newTarget) as object,
  });
}

/** The recorded readings; after them, a clock that goes on from the last. */
function readingsFrom(recorded: ClockRuns): () => number {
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
