import { resolve } from "node:path";
import { hostAndPort } from "../../http/exposure.js";
import { DEFAULT_PORTS } from "../../http/ports.js";
import { inHome, scopebusHome } from "../../stack/home.js";
import { setUpLab, type InitFlags } from "../../stack/init.js";
import { labCaFile } from "../../stack/tls.js";
import { ownCommand } from "../banner.js";

/** Sets up a lab, and says how to serve it. */
export async function init(flags: InitFlags): Promise<string> {
  const { isNew, names, port, own, configFile } = await setUpLab(flags);
  const run = ownCommand();
  const upFlags = [
    `--host ${flags.host}`,
    port !== DEFAULT_PORTS.nats && `--port ${port}`,
    "--no-bench",
    own && `--tls-cert ${own.certFile} --tls-key ${own.keyFile}`,
    own && flags.ca !== undefined && `--ca ${resolve(flags.ca)}`,
  ].filter(Boolean);
  return `${isNew ? "Made" : "Kept"} the lab's keys in ${scopebusHome()}. Back that folder up.

  Address        tls://${hostAndPort(names[0] ?? "localhost", port)}
  Certificate    for ${names.join(", ")}${own ? "" : `\n  Lab CA         ${labCaFile()}`}
  First admin    owner, whose token is in ${inHome("keys/owner/token")}
  NATS           ${configFile}

Serve the lab from this machine:

  ${run} up ${upFlags.join(" ")}

Without --no-bench, scripts run here too, and can read those keys.

Or run \`nats-server -c ${configFile}\`, and \`${run} serve\` for each part.`;
}
