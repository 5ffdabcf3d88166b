import type { HitRange } from "../../../protocols/model/hit-condition.js";

/** A breakpoint that does more than stop. probes.ts makes its code. */
export interface Probe {
  /** Tells it from every other probe of its run. */
  slot: number;
  id: number;
  site: number;
  condition: string | undefined;
  /** Which of the times that the condition holds are hits. */
  range: HitRange;
  expressions: string[];
  /** A logpoint's text, around its expressions. */
  texts?: string[];
}
