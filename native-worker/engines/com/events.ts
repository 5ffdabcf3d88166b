import { BrokerError } from "../../../protocols/errors.js";
import type { ComObject, InterfaceInfo } from "../../addon/apartment.js";

/** The interface on which an object fires its events. `program` may hold its type library. */
export async function defaultSourceOf(object: ComObject, program?: string): Promise<InterfaceInfo> {
  const { sources } = await object.describe(program);
  const source = sources.find(({ isDispinterface }) => isDispinterface !== false);
  if (source) return source;
  throw new BrokerError("ENGINE_FAILED", `The class ${object.clsid} offers no events.`, {
    remedy: "`scopebus com probe` shows what a class has. Its events must be a dispinterface.",
  });
}
