// A bench's log is opened from its checkpoint only by a broker that folds it in the same way.
import { encode } from "../../protocols/runtime/json.js";
import { Stream } from "../../protocols/transport/stream.js";
import { BenchLog } from "../../services/broker/benches/bench-log.js";
import { BENCH_FOLD_VERSION, newBench } from "../../statecharts/index.js";
import { startBareServer, type BareServer } from "../rigs/bare-server.js";

let server: BareServer;
let context: any;
beforeAll(async () => {
  server = await startBareServer();
  const open = (name: string) => Stream.open(server.bus, { name, subjects: `${name}.>` });
  context = { log: await open("log"), index: await open("index") };
});
afterAll(() => server.stop());

/** The log and the checkpoint name different brokers, so the state shows which of them was read. */
async function brokerAfterOpening(name: string, key: object) {
  const { journal } = await BenchLog.open(context, name);
  await journal.append({ type: "broker.changed", data: { broker: "logged" }, actor: "broker" });
  const state = { ...newBench, broker: "checkpointed" };
  const checkpoint = { ...key, state, head: journal.head, marks: [] };
  await context.index.put(`index.bench.${name}`, encode(checkpoint));
  return (await BenchLog.open(context, name)).state.broker;
}

test("a checkpoint of this fold is used", async () => {
  expect(await brokerAfterOpening("same", { fold: BENCH_FOLD_VERSION })).toBe("checkpointed");
});

test.each([
  ["later", { fold: BENCH_FOLD_VERSION + 1 }],
  ["released", { release: "0.1.0" }],
])("a checkpoint of a %s broker's fold is ignored", async (name, key) => {
  expect(await brokerAfterOpening(name, key)).toBe("logged");
});

test("a change to the fields of a bench's state comes with a new BENCH_FOLD_VERSION", () => {
  expect([BENCH_FOLD_VERSION, Object.keys(newBench).join(" ")]).toEqual([
    2,
    "broker boots lastReport info linkUp sessions pending accepted lease waveforms searches isLeaseLent",
  ]);
});
