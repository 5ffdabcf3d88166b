import { packageVersion } from "../../protocols/runtime/installation.js";
import { CALL_PROTOCOL, compatibility } from "../../protocols/wire/versions.js";

/** What to upgrade, when a broker works with us but one side lacks what the other has gained. */
export function versionAdvice(
  broker: { version: string; protocol: string },
  ours = CALL_PROTOCOL,
): string | undefined {
  const versions = `This is scopebus ${packageVersion}, and the broker is ${broker.version}.`;
  if (compatibility(ours, broker.protocol) !== "ok") {
    return `${versions} Upgrade the broker: it will refuse newer operations and arguments.`;
  }
  if (compatibility(broker.protocol, ours) !== "ok") {
    return `${versions} Upgrade scopebus on this machine to use all that the broker offers.`;
  }
  return undefined;
}
