// The parts that a logged step cannot do without, each with nothing of ours around it.
import { Worker } from "node:worker_threads";
import { V8Inspector } from "../../native-worker/engines/virtual/child/inspector.js";
import { deferred } from "../../protocols/runtime/async.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { Process } from "../rigs/cli.js";
import type { Mcp } from "../rigs/mcp.js";
import type { Stack } from "../rigs/stack.js";
import { p50, round } from "./harness.js";
import { javascript } from "./loop.js";
import { connectToStore, storeToken } from "./store.js";

/** About the size of a command's event, and less than a stop's. */
const PAYLOAD = Buffer.alloc(400, "x");

const responder = `
  import { connect, jwtAuthenticator } from "nats";
  const nats = await connect({ servers: process.env.URL, authenticator: jwtAuthenticator(process.env.JWT) });
  nats.subscribe("floor.echo", { callback: (_, message) => message.respond(message.data) });
  await nats.flush();
  console.log("listening");`;

/** On the stack's own server, so with its disk and its fsync. */
async function openNats(stack: Stack) {
  const echo = new Process(process.execPath, ["--input-type=module", "-e", responder], {
    cwd: packageRoot,
    env: { URL: stack.discovery.natsUrl, JWT: storeToken(stack) },
  });
  const nats = await connectToStore(stack);
  await (await nats.jetstreamManager()).streams.add({ name: "FLOOR", subjects: ["floor.log"] });
  const stream = nats.jetstream();
  await echo.waitFor(/listening/);
  return {
    request: () => nats.request("floor.echo", PAYLOAD, { timeout: 10_000 }),
    append: () => stream.publish("floor.log", PAYLOAD),
    close: () => Promise.all([nats.close(), echo.kill()]),
  };
}

/** The same loop on a thread of this process: step over, then read the top frame's locals. */
async function openInspector() {
  const inspector = new V8Inspector();
  const code = javascript.replace("var previous", "debugger; $&");
  const thread = new Worker(
    `require("worker_threads").parentPort.once("message", require("vm").runInNewContext)`,
    { eval: true },
  );
  let paused = deferred<any>();
  inspector.on("Debugger.paused", (event) => paused.resolve(event));
  await inspector.attached;
  await inspector.call("Debugger.enable");
  thread.postMessage(code);
  await paused.promise;
  return {
    async step() {
      paused = deferred();
      inspector.send("Debugger.stepOver");
      const { objectId } = (await paused.promise).callFrames[0].scopeChain[0].object;
      await inspector.call("Runtime.getProperties", { objectId, ownProperties: true });
    },
    async close() {
      thread.on("error", () => undefined);
      inspector.send("Debugger.resume", { terminateOnResume: true });
      await thread.terminate();
    },
  };
}

export async function openFloor(stack: Stack, mcp: Mcp) {
  const [nats, inspector] = await Promise.all([openNats(stack), openInspector()]);
  const { request, append } = nats;
  return {
    parts: { ping: () => mcp.client.ping(), request, append, inspector: inspector.step },
    close: () => Promise.all([nats.close(), inspector.close()]),
  };
}

export function floorOf(times: Record<"ping" | "request" | "append" | "inspector", number[]>) {
  const [ping, request, append, step] = [
    times.ping,
    times.request,
    times.append,
    times.inspector,
  ].map(p50);
  return {
    ms: ping + 2 * request + 2 * append + step,
    sum: `ping ${round(ping)} + 2 requests of ${round(request)} + 2 appends of ${round(append)} + inspector ${round(step)}`,
  };
}
