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
  scriptChannel: ScriptChannel,
  setup: ScriptSetup,
  witness?: Witness,
): void {
  realm.seal(scriptName(setup));
  const automation = witness?.automation ?? new Automation(realm);
  const Host = automation.object(
    "Host",
    hostMembers(realm, automation, scriptChannel, setup.waveform),
  );
  realm.add({ ...Host, Host, ...activeXGlobals(automation, scriptChannel, setup.driveFolder) });
  connectInputs(realm, scriptChannel, recordedInputs(scriptChannel, setup));

  Reflect.deleteProperty(realm.global, "console");
  if (setup.program.dialect === "jscript") keepToJScript(realm);
  else realm.add(modernGlobals(realm, scriptChannel));

  const agent = new ScriptInspector({
    realm,
    scriptChannel,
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
