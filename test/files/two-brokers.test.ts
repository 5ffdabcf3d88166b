// Two brokers' file stores on one nats-server, with one held up in the middle of a removal.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "../../protocols/runtime/async.js";
import { Bus } from "../../protocols/transport/bus.js";
import { Stream } from "../../protocols/transport/stream.js";
import { streams } from "../../protocols/wire/streams.js";
import { FileStore } from "../../services/broker/store/files/store.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let core: Bus;
beforeAll(async () => {
  stack = await startStack();
  const keys = readFileSync(join(stack.home, "keys/broker/credentials.json"), "utf8");
  core = await Bus.connect({ url: stack.discovery.natsUrl, jwt: JSON.parse(keys).tokens.core });
});
afterAll(async () => {
  await core?.close();
  await stack.stop();
});

async function openStore() {
  const files = await Stream.attach(core, streams.files.name);
  const index = await Stream.attach(core, streams.index.name);
  const access: any = { require: async (name) => ({ kind: "user", name, role: "admin" }) };
  return new FileStore({ files, index, access, shareBytes: Infinity, notesEveryStore: true });
}

/** Stores a file of ada's again as `user`, just after the other broker has chosen to remove it. */
async function storeDuringRemoval(user: string) {
  const [remover, storer] = [await openStore(), await openStore()];
  const bytes = Buffer.from(`for ${user}`);
  const { hash } = await remover.filesOf("ada").putBytes("a.txt", bytes);
  const [chosen, saved] = [deferred(), deferred()];
  const remove = remover.contents.remove.bind(remover.contents);
  remover.contents.remove = () => (chosen.resolve(), saved.promise.then(() => remove(hash)));
  const save = storer.holdings.save.bind(storer.holdings);
  storer.holdings.save = (holding) => save(holding).then(saved.resolve);

  const removal = remover.release(hash, (all) => all);
  await chosen.promise;
  const files = storer.filesOf(user);
  await files.putBytes("a.txt", bytes).finally(() => removal);
  return Buffer.from(await files.getBytes(hash)).toString();
}

test("a file that its holder stores again as it is removed is kept", async () => {
  expect(await storeDuringRemoval("ada")).toBe("for ada");
});

test("a new holder's upload that a removal takes is not reported as stored", async () => {
  await expect(storeDuringRemoval("bo")).rejects.toMatchObject({ remedy: "Send it again." });
});
