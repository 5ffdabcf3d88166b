import { setTimeout as delay } from "node:timers/promises";
import { unsupported } from "../../protocols/errors.js";
import type { AcquisitionAction, AcquisitionState } from "../../protocols/model/instruments.js";
import type { ConnectedInstrument } from "./vendors/index.js";
import { wrongReply } from "./scpi/replies.js";

export const POLL_MS = 10;

export function commandsFor({ dialect }: ConnectedInstrument, action: AcquisitionAction): string[] {
  const commands = dialect.actions[action];
  if (commands) return commands;
  throw unsupported(
    `On a ${dialect.name} scope, "${action}"`,
    'Set the trigger\'s sweep to "auto", and capture with mode "current".',
  );
}

/** Does it, and gives the state once it has taken effect: until then a scope reports the old one. */
export async function act(
  scope: ConnectedInstrument,
  action: AcquisitionAction,
): Promise<AcquisitionState> {
  const { dialect, scpi } = scope;
  // From a standstill, so that the first sign of life can only be this arming.
  if (action === "single") await act(scope, "stop");
  scpi.send(...commandsFor(scope, action));
  const giveUpAt = performance.now() + dialect.armingMs;
  for (;;) {
    const isLate = performance.now() > giveUpAt;
    const state = await dialect.state(scpi);
    if (action === "force" || (state === "stopped") === (action === "stop")) return state;
    if (isLate && action === "stop") throw wrongReply("does not stop");
    // A trigger came, and the scope stopped again, between two looks.
    if (isLate) return state;
    await delay(POLL_MS);
  }
}
