// The thread that runs the script.
import { setFlagsFromString } from "node:v8";
import { runInThisContext, Script } from "node:vm";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import type { ThreadData } from "../child/thread.js";
import { uncaught } from "../endings.js";
import { scriptName, type ScriptSetup } from "../messages.js";
import { describeThrown } from "./exceptions.js";
import { furnish } from "./globals.js";
import { Outlet } from "./outlet.js";
import { Realm } from "./realm.js";

const port = parentPort as MessagePort;
const outlet = new Outlet(workerData as ThreadData, () => port.postMessage(null));
const realm = new Realm();

function load(setup: ScriptSetup): void {
  const { code, dialect } = setup.program;
  const filename = scriptName(setup);
  furnish(realm, outlet, setup);

  const fail = (thrown: unknown): void => {
    const { name, message, stack } = describeThrown(thrown, filename);
    const place = stack?.match(/^ +at (?:[^(\n]* \()?(.+:\d+:\d+)\)?$/m)?.[1] ?? filename;
    outlet.print("stderr", `Uncaught ${stack ?? `${name}: ${message}`}\n`);
    outlet.write(["end", uncaught(`${place}: ${name}: ${message}`)]);
  };
  const exit = (): void => outlet.write(["end", { reason: "exited", exitCode: 0 }]);
  process.on("uncaughtException", fail).on("unhandledRejection", fail).once("beforeExit", exit);

  const script = compile(code, filename);
  if (!script) return;
  // Or a hot function would forget each variable after its last use. Given on the command line,
  // a V8 flag makes Node discard its code cache and start slowly.
  setFlagsFromString("--no-analyze-environment-liveness");
  // V8 describes every frame at every pause, and a timer leaves the fewest under the script.
  setImmediate(() => {
    // The debugger steps from here to the first statement. It ignores a pause in this file.
    runInThisContext("debugger");
    script.runInContext(realm.global, { displayErrors: false });
    if (dialect === "jscript") exit();
  });
}

function compile(code: string, filename: string): Script | undefined {
  try {
    return new Script(code, { filename });
  } catch (error) {
    // What acorn accepts, this Node's V8 may not. Node puts the file and line first in the stack.
    const { stack = "", message } = error as Error;
    port.postMessage(`${stack.split("\n")[0]}: ${message}.`);
    return undefined;
  }
}

port.once("message", load);
