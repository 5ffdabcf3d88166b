import { parseHitCondition } from "../../../../protocols/model/hit-condition.js";
import { limits } from "../../../../protocols/limits.js";
import { describeThrown } from "./exceptions.js";
import type { ScriptChannel } from "./channel.js";
import { preview } from "./preview.js";

/** A breakpoint, with its expressions as closures over the frame that has reached it. */
export interface BreakpointTest {
  id: number;
  condition: (() => unknown) | null;
  hitCondition: string;
  log: (string | (() => unknown))[] | null;
}

/** Decides, on the script's thread, whether a breakpoint stops it. */
export class Hits {
  readonly #scriptChannel: ScriptChannel;
  readonly #counts = new Map<number, number>();
  #stopping: number[] = [];
  #serial = 0;

  constructor(scriptChannel: ScriptChannel) {
    this.#scriptChannel = scriptChannel;
  }

  test(tests: ArrayLike<BreakpointTest>): boolean {
    this.#stopping = Array.from(tests)
      .filter((test) => this.#stops(test))
      .map(({ id }) => id);
    return this.#stopping.length > 0;
  }

  /** The ids of the breakpoints that caused this stop. */
  take(): number[] {
    return this.#stopping.splice(0);
  }

  #stops({ id, condition, hitCondition, log }: BreakpointTest): boolean {
    try {
      if (condition && !this.#evaluate(condition)) return false;
    } catch (thrown) {
      // To run on would hide the mistake until the script had ended.
      this.#scriptChannel.print("console", `A breakpoint's condition threw ${summary(thrown)}\n`);
      return true;
    }
    const hits = (this.#counts.get(id) ?? 0) + 1;
    this.#counts.set(id, hits);
    if (hitCondition && !parseHitCondition(hitCondition)?.(hits)) return false;
    if (!log) return true;
    this.#scriptChannel.print(
      "console",
      `${Array.from(log, (part) => this.#text(part)).join("")}\n`,
    );
    return false;
  }

  #text(part: string | (() => unknown)): string {
    if (typeof part === "string") return part;
    try {
      const value = this.#evaluate(part);
      return typeof value === "string" ? value : preview(value, limits.valueChars);
    } catch (thrown) {
      return `<${summary(thrown)}>`;
    }
  }

  #evaluate(expression: () => unknown): unknown {
    this.#scriptChannel.evaluating = true;
    this.#scriptChannel.ring.condition = ++this.#serial;
    try {
      return expression();
    } finally {
      this.#scriptChannel.ring.condition = 0;
      this.#scriptChannel.evaluating = false;
    }
  }
}

function summary(thrown: unknown): string {
  const { name, message } = describeThrown(thrown, "");
  return `${name}: ${message}`;
}
