// Runs under Windows Node: evaluates the functions that a test sends, with the worker's modules.
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { deserialize, serialize } from "node:v8";

const modules = [
  "native-worker/addon/apartment",
  "native-worker/addon/native",
  "native-worker/addon/variants",
  "native-worker/engines/com/tables",
  "protocols/runtime/async",
].map((path) => import(`../../../dist/${path}.js`));
const scope = Object.assign({ kept: {} }, ...(await Promise.all(modules)));

const socket = connect(Number(process.argv[2]), "127.0.0.1").setNoDelay();
socket.on("close", () => process.exit());

for await (const line of createInterface({ input: socket })) {
  const { source, args } = deserialize(Buffer.from(line, "base64"));
  const outcome = await (async () => (0, eval)(source)(scope, ...args))().then(
    (result) => ({ result }),
    (error) => ({ error: { ...error, message: error.message } }),
  );
  socket.write(`${serialize(outcome).toString("base64")}\n`);
}
