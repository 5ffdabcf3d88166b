import { setTimeout as delay } from "node:timers/promises";
import type { AcquisitionAction, AcquisitionState } from "../../protocols/model/instruments.js";
import type { ConnectedInstrument } from "./identify.js";
import { wrongReply } from "./scpi/replies.js";

/** Polls begin this close together, since a search pays for each wait at every capture. */
export const POLL_MS = 2;

export const nextPauseMs = (pauseMs: number): number => Math.min(200, pauseMs * 1.2);

/** Does the action and waits for it to take effect, since until then a scope reports its old state. */
export async function act(
  scope: ConnectedInstrument,
  action: AcquisitionAction,
): Promise<AcquisitionState> {
  const { driver, scpi } = scope;
  if (action === "single") {
    // The scope is stopped first, so that any other state or trigger can only come from this arming.
    await act(scope, "stop");
    await driver.forgetTrigger?.(scpi);
  }
  // Where a single acquisition is a kind of sweep, a scope that is left in it would run only once.
  if (action === "run" && !(await driver.sweep.read(scpi)))
    scpi.send(...((await driver.sweep.write("auto", scpi)) ?? []));
  scpi.send(...driver.actions[action]);
  const giveUpAt = performance.now() + driver.armingMs;
  for (let pauseMs = POLL_MS; ; pauseMs = nextPauseMs(pauseMs)) {
    const isLate = performance.now() > giveUpAt;
    const state = await driver.state(scpi);
    if (action === "force" || (state === "stopped") === (action === "stop")) return state;
    if (isLate && action === "stop") throw wrongReply("does not stop");
    // A trigger came, and the scope stopped again, between two looks.
    if (isLate) return state;
    await delay(pauseMs);
  }
}
