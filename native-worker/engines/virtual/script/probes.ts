import { limits } from "../../../../protocols/limits.js";
import { FROZEN } from "../counting.js";
import { workOf, type Probe } from "../probe.js";
import type { ScriptChannel } from "./channel.js";
import type { Counter } from "./counter.js";
import { describeThrown } from "./exceptions.js";
import { prober, type ProbeState } from "./inside.js";
import { preview } from "./preview.js";
import type { Realm } from "./realm.js";
import { Unread } from "./reflect.js";

/** Takes a probe's hit, with the values of its expressions; or what its condition threw. */
export type ProbeListener = (
  probe: Probe,
  outcome: { values: unknown[] } | { threw: string },
) => void;

/** Counts the hits of probes, and acts on those of the live breakpoints. */
export class Probes {
  /** What the code of a probe calls. */
  readonly api: object;
  readonly #realm: Realm;
  readonly #states: Record<number, ProbeState>;
  readonly #known = new Map<number, { probe: Probe; listener: ProbeListener }>();
  readonly #overheard: { probe: Probe; listener: ProbeListener }[] = [];
  readonly #live: ProbeListener;
  #active: Probe[] = [];
  #values: unknown[] = [];
  #stopping: number[] = [];

  constructor(realm: Realm, counter: Counter, channel: ScriptChannel) {
    this.#realm = realm;
    this.#states = Object.setPrototypeOf(realm.object({}), null) as Record<number, ProbeState>;
    const told = realm.object({
      value: (value: unknown, isThrown: boolean) =>
        void this.#values.push(isThrown ? new Unread(`<${summary(value)}>`) : value),
      hit: (slot: number) => this.#tell(slot, { values: this.#values.splice(0) }),
      threw: (slot: number, thrown: unknown) => this.#tell(slot, { threw: summary(thrown) }),
    });
    this.api = realm.compile(prober)(counter.memory.cells, FROZEN, this.#states, told);
    this.#live = (probe, outcome) => {
      if (channel.playback) {
        const heard = this.#overheard.find((each) => workOf(each.probe) === workOf(probe));
        return heard?.listener(heard.probe, outcome);
      }
      if ("threw" in outcome) {
        // To run on would hide the mistake until the script had ended.
        channel.print("console", `A breakpoint's condition threw ${outcome.threw}\n`);
      } else if (probe.texts) return channel.print("console", logText(probe, outcome.values));
      this.#stopping.push(probe.id);
      counter.haltAt(probe.site);
    };
  }

  /** Replaces the probes of breakpoints. One that was there before keeps its count. */
  activate(probes: Probe[]): void {
    for (const { slot } of this.#active) this.stateOf(slot).isActive = false;
    this.#active = probes;
    for (const probe of probes) this.listen(probe, this.#live);
  }

  listen(probe: Probe, listener: ProbeListener): void {
    if (probe.isRecorded) return void this.#overheard.push({ probe, listener });
    const fresh = { isActive: true, reached: 0, matches: 0, ...probe.range };
    (this.#states[probe.slot] ??= this.#realm.object(fresh) as ProbeState).isActive = true;
    this.#known.set(probe.slot, { probe, listener });
  }

  stateOf(slot: number): ProbeState {
    return this.#states[slot] as ProbeState;
  }

  /** The ids of the breakpoints whose probes caused this stop. */
  takeHits(): number[] {
    return this.#stopping.splice(0);
  }

  #tell(slot: number, outcome: Parameters<ProbeListener>[1]): void {
    const known = this.#known.get(slot);
    known?.listener(known.probe, outcome);
  }
}

export function logText({ texts = [] }: Probe, values: unknown[]): string {
  const shown = values.map((value) =>
    typeof value === "string" ? value : preview(value, limits.valueChars),
  );
  return `${texts.map((text, index) => text + (shown[index] ?? "")).join("")}\n`;
}

function summary(thrown: unknown): string {
  const { name, message } = describeThrown(thrown, "");
  return `${name}: ${message}`;
}
