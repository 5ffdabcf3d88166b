import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, rmSync, statSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { BrokerError } from "../../protocols/errors.js";
import { builtFile } from "../../protocols/runtime/installation.js";
import { MiB } from "../../protocols/limits.js";
import { inHome, privateFolder, scopebusHome } from "./home.js";
import { askStack } from "./control.js";

/** Long enough to obtain nats-server. */
const START_TIMEOUT_MS = 180_000;
const LOG_BYTES = 8 * MiB;

/** Starts a stack that outlives us, and resolves when it, or one that won the race, is ready. */
export async function startInBackground(): Promise<void> {
  const cwd = privateFolder(scopebusHome());
  const logFile = inHome("stack.log");
  if ((statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES) rmSync(logFile);
  const log = openSync(logFile, "a", 0o600);
  const args = [builtFile("services/cli/main.js"), "up", "--background"];
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, SCOPEBUS_HOME: cwd },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "ignore", log],
  });
  child.unref();
  closeSync(log);

  for (const giveUpAt = Date.now() + START_TIMEOUT_MS; Date.now() < giveUpAt; await delay(20)) {
    const ended = child.exitCode !== null || child.signalCode !== null;
    if (await askStack("ready")) return;
    if (ended) break;
  }
  const lastWords = readFileSync(logFile, "utf8").trim().split("\n").slice(-2).join(" ");
  throw new BrokerError("SETUP_FAILED", `The local stack did not start. ${lastWords}`, {
    remedy: `Run \`scopebus doctor\`, or read ${logFile}.`,
  });
}
