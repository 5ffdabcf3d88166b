import { setTimeout as delay } from "node:timers/promises";
import { unsupported } from "../../protocols/errors.js";
import type { AcquisitionAction, AcquisitionState } from "../../protocols/model/instruments.js";
import type { ConnectedInstrument } from "./identify.js";
import { wrongReply } from "./scpi/replies.js";

export const POLL_MS = 10;

export function commandsFor(
  { driver, dialect }: ConnectedInstrument,
  action: AcquisitionAction,
): string[] {
  const commands = driver.actions[action];
  if (commands) return commands;
  throw unsupported(
    `On a ${dialect} scope, "${action}"`,
    'Set the trigger\'s sweep to "auto", and capture with mode "current".',
  );
}

/** Does the action and waits for it to take effect, since until then a scope reports its old state. */
export async function act(
  scope: ConnectedInstrument,
  action: AcquisitionAction,
): Promise<AcquisitionState> {
  const { driver, scpi } = scope;
  // The scope is stopped first, so that any other state can only come from this arming.
  if (action === "single") await act(scope, "stop");
  scpi.send(...commandsFor(scope, action));
  const giveUpAt = performance.now() + driver.armingMs;
  for (;;) {
    const isLate = performance.now() > giveUpAt;
    const state = await driver.state(scpi);
    if (action === "force" || (state === "stopped") === (action === "stop")) return state;
    if (isLate && action === "stop") throw wrongReply("does not stop");
    // A trigger came, and the scope stopped again, between two looks.
    if (isLate) return state;
    await delay(POLL_MS);
  }
}
