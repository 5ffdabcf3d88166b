// The process of one run. Its main thread never runs the script, so it always answers.
import { join } from "node:path";
import { BrokerError, messageOf } from "../../../../protocols/errors.js";
import { engineFailed } from "../endings.js";
import type { ChildApi, ToChild } from "../messages.js";
import { Debugger } from "./debugger.js";
import { WorkerChannel } from "./worker-channel.js";

// An orphan must not run on, and process.exit() would hang on a paused thread.
const die = (): void => void process.kill(process.pid, "SIGKILL");
process.on("disconnect", die);
if (!process.connected) die();
// Ctrl+C reaches the whole process group. The worker then ends its sessions, in order.
process.on("SIGINT", () => undefined);

const workerChannel = new WorkerChannel();
// Node's own way to end would hang on a paused thread too, and the session would run for ever.
process.on("uncaughtException", (error) =>
  workerChannel.emit({ type: "session.ended", data: engineFailed(messageOf(error)) }),
);
const api: ChildApi = new Debugger(join(__dirname, "../script/main.cjs"), workerChannel);

async function serve({ id, method, args }: ToChild): Promise<void> {
  if (id === undefined) return Reflect.apply(api[method], api, args) as Promise<void>;
  try {
    workerChannel.send({ id, result: await Reflect.apply(api[method], api, args) });
  } catch (error) {
    workerChannel.send({ id, error: BrokerError.from(error).toWire() });
  }
}

process.on("message", (message: ToChild) => void serve(message));
