import { activeXGlobals } from "../host/activex.js";
import { Automation } from "../host/automation.js";
import { hostMembers } from "../host/host.js";
import { AGENT, scriptName, type ScriptSetup } from "../messages.js";
import type { Witness } from "../witness/index.js";
import { ScriptInspector } from "./inspector.js";
import { keepToJScript } from "./jscript-built-ins.js";
import { modernGlobals } from "./modern-globals.js";
import type { ScriptChannel } from "./channel.js";
import type { Realm } from "./realm.js";
import { connectInputs, recordedInputs } from "./inputs.js";

/** Gives the realm all that a script of its dialect may use, and takes the rest away. */
export function furnish(
  realm: Realm,
  outlet: ScriptChannel,
  setup: ScriptSetup,
  witness?: Witness,
): void {
  realm.seal(scriptName(setup));
  const automation = witness?.automation ?? new Automation(realm);
  const Host = automation.object("Host", hostMembers(realm, automation, outlet, setup.recording));
  realm.add({ ...Host, Host, ...activeXGlobals(automation, outlet, setup.driveFolder) });
  connectInputs(realm, outlet, recordedInputs(outlet, setup));

  Reflect.deleteProperty(realm.global, "console");
  if (setup.program.dialect === "jscript") keepToJScript(realm);
  else realm.add(modernGlobals(realm, outlet));

  const agent = new ScriptInspector({
    realm,
    outlet,
    Host,
    scriptName: scriptName(setup),
    witness,
  });
  const value = realm.object({
    call: agent.call.bind(agent),
    hit: agent.hit.bind(agent),
    assign: agent.assign.bind(agent),
    refresh: agent.refresh.bind(agent),
  });
  Object.defineProperty(realm.added, AGENT, { value: Object.freeze(value) });
  witness?.begin();
}
