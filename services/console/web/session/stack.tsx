import type { VNode } from "preact";
import { placeOf } from "../../../../protocols/events/wording.js";
import type { Result } from "../../../../protocols/operations/index.js";
import { classes, counted } from "../lib/format.js";
import { Panel } from "../ui/controls.js";
import { Hint } from "../ui/states.js";

/** A stop as it was logged, or as a replay gave it. */
export type ShownStop = Pick<Result<"debug_snapshot">, "frames" | "scopes" | "locals"> & {
  totalFrames?: number;
  totalLocals?: number;
};

interface Props {
  stop: ShownStop | undefined;
  depth: number;
  isStale: boolean;
  onChoose: (depth: number) => void;
}

export function Stack({ stop, depth, isStale, onChoose }: Props): VNode {
  const { frames = [], totalFrames = 0 } = stop ?? {};
  return (
    <Panel title="Stack" class="stack">
      <div class={classes({ scroll: true, stale: isStale })}>
        {frames.map((frame, index) => (
          <button
            class="choice mono"
            aria-pressed={index === depth}
            onClick={() => onChoose(index)}
          >
            <span class="name">{frame.name}</span>
            <span class="dim" title={frame.source}>
              {placeOf(frame)}
            </span>
          </button>
        ))}
        {totalFrames > frames.length && (
          <Hint>And {counted(totalFrames - frames.length, "outer frame")}.</Hint>
        )}
        {!stop && <Hint>The script has not stopped yet.</Hint>}
      </div>
    </Panel>
  );
}
