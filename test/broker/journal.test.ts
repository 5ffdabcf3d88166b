// Which failures of the store an append tries again.
import { jest } from "@jest/globals";
import { Bus, NoAnswer } from "../../protocols/transport/bus.js";
import { storeUnavailable } from "../../protocols/transport/store-errors.js";
import { Stream } from "../../protocols/transport/stream.js";
import { Journal } from "../../services/broker/store/journal.js";
import { startBareServer, type BareServer } from "../rigs/bare-server.js";

let server: BareServer;
beforeAll(async () => void (server = await startBareServer()));
afterAll(() => server.stop());

async function journalOn(name: string, bus = server.bus) {
  const stream = await Stream.open(bus, { name, subjects: `${name}.>` });
  const journal = await Journal.open(stream, `${name}.one`, { initial: 0, evolve: (n) => n + 1 });
  const append = (text = "") => journal.append({ type: "note", actor: "ada", data: { text } });
  return { stream, append, tries: jest.spyOn(stream, "append") };
}

test("an append that got no answer is tried again", async () => {
  const { append, tries } = await journalOn("unanswered");
  tries.mockRejectedValueOnce(storeUnavailable(new NoAnswer("timeout")));
  expect(await append()).toMatchObject([{ seq: 1 }]);
  expect(tries).toHaveBeenCalledTimes(2);
});

test("an event too large for NATS is tried once", async () => {
  const { append, tries } = await journalOn("large");
  await expect(append("x".repeat(2 ** 21))).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
  expect(tries).toHaveBeenCalledTimes(1);
});

test("an event that the stream refuses is tried once", async () => {
  const { stream, append, tries } = await journalOn("refusing");
  await stream.manager.streams.update("refusing", { max_msg_size: 10 });
  await expect(append()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
  expect(tries).toHaveBeenCalledTimes(1);
});

test("an append over a closed connection is tried once", async () => {
  const bus = await Bus.connect({ url: server.url, jwt: "unchecked" });
  const { append, tries } = await journalOn("closed", bus);
  await bus.close();
  await expect(append()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
  expect(tries).toHaveBeenCalledTimes(1);
});
