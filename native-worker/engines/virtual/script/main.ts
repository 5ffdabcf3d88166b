// The thread that runs the script.
import { setFlagsFromString } from "node:v8";
import { runInThisContext, Script } from "node:vm";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import type { ThreadData } from "../child/thread.js";
import { engineFailed, uncaught } from "../endings.js";
import { scriptName, type FromThread, type ScriptSetup } from "../messages.js";
import type { Witness } from "../witness/index.js";
import { describeThrown, placeIn } from "./exceptions.js";
import { furnish } from "./globals.js";
import { ScriptChannel } from "./channel.js";
import { Realm } from "./realm.js";

const port = parentPort as MessagePort;
const scriptChannel = new ScriptChannel(workerData as ThreadData, (bell) => port.postMessage(bell));
const realm = new Realm();

function load(setup: ScriptSetup, witness?: Witness): void {
  const { code, dialect } = setup.program;
  const filename = scriptName(setup);
  furnish(realm, scriptChannel, setup, witness);

  const endWitness = (...thrown: unknown[]): void => {
    try {
      witness?.end(thrown);
    } catch (error) {
      scriptChannel.writeNow(["end", engineFailed(String(error))]);
    }
  };
  const fail = (thrown: unknown): void => {
    endWitness(thrown);
    const { name, message, stack } = describeThrown(thrown, filename);
    const place = placeIn(stack ?? "", filename);
    scriptChannel.print("stderr", `Uncaught ${stack ?? `${name}: ${message}`}\n`);
    scriptChannel.writeNow(["end", uncaught(`${place}: ${name}: ${message}`)]);
  };
  const exit = (): void => {
    endWitness();
    scriptChannel.writeNow(["end", { reason: "exited", exitCode: 0 }]);
  };
  process.on("uncaughtException", fail).on("unhandledRejection", fail).once("beforeExit", exit);

  const script = compile(code, filename);
  if (!script) return;
  keepHotCodeDebuggable();
  // V8 copies the scopes of every frame at every pause, so none of ours may lie under the script:
  // hence a microtask, and a bound function.
  const run = script.runInContext.bind(script, realm.global, { displayErrors: false });
  // The debugger steps from this pause to the first statement. It would ignore one in this file.
  const announce = runInThisContext.bind(null, "debugger", undefined);
  void Promise.resolve()
    .then(announce)
    .then(run)
    .then(dialect === "jscript" ? exit : undefined);
}

/** Given on the command line, a V8 flag would make Node discard its code cache and start slowly. */
function keepHotCodeDebuggable(): void {
  // Without this flag a hot function forgets each variable after its last use.
  setFlagsFromString("--no-analyze-environment-liveness");
  // On Node 22, a loop that was stepped in and then optimized where it ran cannot be interrupted.
  if (parseInt(process.versions.node) > 20) setFlagsFromString("--no-use-osr");
}

function compile(code: string, filename: string): Script | undefined {
  try {
    // The last line keeps the script's value, which may be a promise, from being awaited.
    return new Script(`${code}\n;void 0`, { filename });
  } catch (error) {
    // What acorn accepts, this Node's V8 may not. Node puts the file and line first in the stack.
    const { stack = "", message } = error as Error;
    port.postMessage({ fault: `${stack.split("\n")[0]}: ${message}.` } satisfies FromThread);
    return undefined;
  }
}

port.once("message", (setup: ScriptSetup) => {
  const settings = setup.witness;
  if (!settings) return load(setup);
  // Loaded only now, so that an ordinary launch does not pay for it.
  void import("../witness/index.js").then(({ Witness }) =>
    load(setup, new Witness(realm, scriptChannel, setup, settings)),
  );
});
