import type { Client } from "../../services/client/index.js";
import { startBareWorker } from "../rigs/bare-worker.js";
import { allBenchEvents, allEvents, eventIn, ofType } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { COUNTER } from "./scripts.js";

let stack: Stack;
let admin: Client;
let program: string;
const workers = [];
const tokens: Record<string, string> = {};

/** Naming `local` lets an operator run code there, and holds them to the benches that are named. */
const benches =
  "local second empty dead flaky brief used taken deserted quit shared left raced kept tickets".split(
    " ",
  );

async function user(name: string) {
  tokens[name] ??= await stack.addUser(name, "operator", { benches });
  return stack.connect({ token: tokens[name] });
}

async function newBench(name: string) {
  const endpoint = { url: stack.discovery.natsUrl, token: await stack.addBench(name) };
  workers.push(await startBareWorker(endpoint, stack.temp.at(name)));
  return { bench: name };
}

const summaryOf = async (bench: string) =>
  (await admin.call("bench_list", {})).benches.find(({ name }) => name === bench);
const queuedFor = (on, who: string) =>
  eventIn(admin, on, ({ type, data }) => type === "lease.queued" && data.user === who);

beforeAll(async () => {
  stack = await startStack({ config: { tags: ["engine"] } });
  admin = await stack.connect();
  program = stack.temp.write("counter.ajs", COUNTER);
});
afterAll(async () => {
  await Promise.all(workers.map((worker) => worker.close()));
  await stack.stop();
});

test("only the present holder of the lease may change the bench", async () => {
  const [ada, bo] = [await user("ada"), await user("bo")];
  await ada.call("bench_acquire", { bench: "local" });
  await ada.call("debug_launch", { program });
  const busy = { code: "BENCH_BUSY", message: expect.stringContaining("ada") };
  await expect(bo.call("debug_launch", { program })).rejects.toMatchObject(busy);
  await expect(bo.call("ui_modal_dismiss", { hwnd: 1, mode: "ok" })).rejects.toMatchObject(busy);
  await expect(bo.call("remote_host", { action: "stop" })).rejects.toMatchObject(busy);
  await expect(bo.call("bench_release", { force: true })).rejects.toMatchObject({
    code: "FORBIDDEN",
  });
  expect(await bo.call("ui_modal_list", {})).toEqual({ modals: [] });

  const waiting = bo.call("bench_acquire", { bench: "local", waitMs: 30_000 });
  await queuedFor({ bench: "local" }, "bo");
  expect((await stack.run(["benches"])).stdout).toMatch(/local\s+online\s+ada.*\sbo\b/);
  await admin.call("bench_release", { bench: "local", force: true });
  expect((await waiting).holder).toBe("bo");
  await expect(ada.call("debug_step_over", {})).rejects.toMatchObject({ code: "BENCH_BUSY" });
  expect((await ada.call("debug_disconnect", {})).state).toBe("terminated");
  expect(await bo.call("bench_release", {})).toEqual({ ok: true, released: true });
});

test("an expired lease passes to the next in the queue", async () => {
  const on = await newBench("brief");
  const [ada, bo] = [await user("ada"), await user("bo")];
  await ada.call("bench_acquire", { ...on, ttlMs: 300 });
  expect((await bo.call("bench_acquire", { ...on, waitMs: 30_000 })).holder).toBe("bo");
  expect((await eventIn(admin, on, ofType("lease.ended"))).data).toMatchObject({
    user: "ada",
    reason: "expired",
  });
});

test("the holder's calls renew the lease", async () => {
  const on = await newBench("used");
  const ada = await user("ada");
  const { until } = await ada.call("bench_acquire", { ...on, ttlMs: 3000 });
  // Her watch calls the bench every so often.
  const renewed = await eventIn(ada, on, ofType("lease.renewed"));
  expect(renewed.data.untilMs).toBeGreaterThan(Date.parse(until));
});

test("a wait that times out or is cancelled leaves the queue", async () => {
  const on = await newBench("taken");
  const [ada, bo, cy] = [await user("ada"), await user("bo"), await user("cy")];
  await ada.call("bench_acquire", on);
  await expect(bo.call("bench_acquire", { ...on, waitMs: 50 })).rejects.toMatchObject({
    code: "BENCH_BUSY",
  });

  const abort = new AbortController();
  const waiting = cy.call("bench_acquire", { ...on, waitMs: 600_000 }, { signal: abort.signal });
  const { seq } = await queuedFor(on, "cy");
  abort.abort();
  await expect(waiting).rejects.toMatchObject({ code: "CANCELLED" });
  await eventIn(admin, on, ofType("lease.unqueued"), seq);
  expect(await summaryOf("taken")).toMatchObject({ holder: "ada", queue: [] });
});

test("a request by tags takes only the first bench that is free", async () => {
  await stack.startWorker("second", { config: { tags: ["engine", "spare"] } });
  const [ada, bo, cy] = [await user("ada"), await user("bo"), await user("cy")];
  const tags = ["engine"];
  const held = await Promise.all([ada, bo].map((client) => client.call("bench_acquire", { tags })));
  expect(held.map(({ bench }) => bench).sort()).toEqual(["local", "second"]);
  await expect(cy.call("bench_acquire", { tags: ["rare"] })).rejects.toMatchObject({
    code: "NOT_FOUND",
  });

  const waiting = cy.call("bench_acquire", { tags, waitMs: 30_000 });
  await Promise.all(held.map(({ bench }) => queuedFor({ bench }, "cy")));
  await bo.call("bench_release", { bench: held[1].bench });
  expect((await waiting).bench).toBe(held[1].bench);
  expect(await summaryOf(held[0].bench)).toMatchObject({ holder: "ada", queue: [] });
});

test("a bench is not leased when it has never had a worker, nor the moment after its worker died", async () => {
  const ada = await user("ada");
  await stack.addBench("empty");
  await (await stack.startWorker("dead")).kill();
  for (const bench of ["empty", "dead"]) {
    await expect(ada.call("bench_acquire", { bench, waitMs: 30_000 })).rejects.toMatchObject({
      code: "BENCH_OFFLINE",
    });
  }
});

test("the next in the queue gets a bench whose worker died only when a worker is back", async () => {
  const on = { bench: "flaky" };
  const worker = await stack.startWorker("flaky");
  const [ada, bo] = [await user("ada"), await user("bo")];
  await ada.call("bench_acquire", on);
  const waiting = bo.call("bench_acquire", { ...on, waitMs: 50_000 });
  await queuedFor(on, "bo");
  await worker.kill();
  await ada.call("bench_release", on);
  expect(await summaryOf("flaky")).toMatchObject({ online: false, holder: null, queue: ["bo"] });
  await stack.startWorker("flaky");
  expect((await waiting).holder).toBe("bo");
});

test("a client that is killed loses its place in the queue", async () => {
  const on = await newBench("deserted");
  await (await user("ada")).call("bench_acquire", on);
  const args = ["call", "bench_acquire", JSON.stringify({ ...on, waitMs: 600_000 })];
  const caller = stack.spawn(args);
  await queuedFor(on, "owner");
  await caller.kill();
  await eventIn(admin, on, ofType("lease.unqueued"));
  expect(await summaryOf("deserted")).toMatchObject({ holder: "ada", queue: [] });
});

test("bench_release cancels the user's wait in the queue", async () => {
  const on = await newBench("quit");
  await (await user("ada")).call("bench_acquire", on);
  const waiting = (await user("bo"))
    .call("bench_acquire", { ...on, waitMs: 600_000 })
    .catch((error) => error);
  await queuedFor(on, "bo");
  expect(await (await user("bo")).call("bench_release", on)).toEqual({ ok: true, released: true });
  expect(await waiting).toMatchObject({ code: "CANCELLED" });
  expect(await summaryOf("quit")).toMatchObject({ holder: "ada", queue: [] });
});

test("a user's calls share one place, which lasts as long as any of them", async () => {
  const on = await newBench("shared");
  const [ada, bo, cy] = [await user("ada"), await user("bo"), await user("cy")];
  await ada.call("bench_acquire", on);
  const wait = { ...on, waitMs: 50_000 };
  const abort = new AbortController();
  bo.call("bench_acquire", wait, { signal: abort.signal }).catch(() => undefined);
  await queuedFor(on, "bo");
  cy.call("bench_acquire", wait).catch(() => undefined);
  await queuedFor(on, "cy");
  const second = bo.call("bench_acquire", { ...wait, ttlMs: 70_000 });
  await expect(bo.call("bench_acquire", { ...on, waitMs: 1 })).rejects.toMatchObject({
    code: "BENCH_BUSY",
  });
  abort.abort();
  expect((await summaryOf("shared")).queue).toEqual(["bo", "cy"]);
  await ada.call("bench_release", on);
  expect(await second).toMatchObject({ holder: "bo", ttlMs: 70_000 });
});

test("no command is logged after another user's lease, even one that was waiting for the log", async () => {
  const on = { bench: "local" };
  const [ada, bo] = [await user("ada"), await user("bo")];
  await admin.call("bench_release", { ...on, force: true });
  const { sessionId } = await ada.call("debug_launch", { ...on, program });
  const calls = Array.from({ length: 100 }, () => ada.call("debug_evaluate", { expression: "1" }));
  const settled = Promise.allSettled(calls);
  // Once this is answered, the calls before it have been let in.
  await ada.call("debug_current_state", {});
  await bo.call("bench_acquire", on);
  const { lastSeq } = await bo.call("session_describe", { sessionId });
  await settled;
  const accepted = await allEvents(ada, sessionId, ["command.accepted"]);
  expect(accepted.length).toBeGreaterThan(1);
  expect(accepted.filter(({ seq }) => seq > lastSeq)).toEqual([]);
  await bo.call("bench_release", on);
  await ada.call("debug_disconnect", {});
});

test("a revoked holder loses the bench", async () => {
  const on = await newBench("left");
  await (await user("gone")).call("bench_acquire", on);
  await admin.call("user_revoke", { name: "gone" });
  expect((await eventIn(admin, on, ofType("lease.ended"))).data.reason).toBe("revoked");
});

test("twenty clients that race for one bench 200 times hold it one by one, in order", async () => {
  const on = await newBench("raced");
  const racers = [];
  for (let at = 0; at < 20; at++) racers.push(await user(`racer-${at}`));
  let holders = 0;
  for (let race = 0; race < 200; race++) {
    await Promise.all(
      racers.map(async (client) => {
        await client.call("bench_acquire", { ...on, waitMs: 60_000 });
        expect(++holders).toBe(1);
        await new Promise(setImmediate);
        holders--;
        await client.call("bench_release", on);
      }),
    );
  }

  const [asked, served] = [new Set(), []];
  let holder;
  for (const { type, data } of await allBenchEvents(admin, "raced")) {
    if (type === "lease.queued" || type === "lease.granted") asked.add(data.ticket);
    if (type === "lease.ended") holder = undefined;
    if (type !== "lease.granted") continue;
    if (holder) throw new Error(`${data.user} was granted the bench while ${holder} had it`);
    holder = data.user;
    served.push(data.ticket);
  }
  expect(served).toHaveLength(4000);
  expect(served).toEqual([...asked]);
}, 240_000);

test("a crash of the broker keeps only the leases, without their queues", async () => {
  const on = await newBench("kept");
  await (await user("ada")).call("bench_acquire", on);
  (await user("bo")).call("bench_acquire", { ...on, waitMs: 600_000 }).catch(() => undefined);
  await queuedFor(on, "bo");
  await stack.kill();
  await stack.restart();
  admin = await stack.connect();
  await eventIn(admin, on, ofType("lease.unqueued"));
  expect(await summaryOf("kept")).toMatchObject({ holder: "ada", queue: [] });
  // This one is opened from a checkpoint, and its early events must still be found.
  expect(await summaryOf("raced")).toMatchObject({ holder: null, queue: [] });
  const { events } = await admin.call("bench_events", { bench: "raced", cursor: 700, limit: 2 });
  expect(events.map(({ seq }) => seq)).toEqual([701, 702]);
});

test("a call with another's id does not take their place in the queue", async () => {
  await newBench("tickets");
  const [holder, first, second] = await Promise.all(
    ["has", "next", "later"].map(async (name) =>
      stack.connect({ token: await stack.addUser(name, "operator") }),
    ),
  );
  const bench = "tickets";
  await holder.call("bench_acquire", { bench });
  const waiting = first.call("bench_acquire", { bench, waitMs: 50_000 }, { id: "same" });
  waiting.catch(() => undefined);
  await eventIn(holder, { bench }, ofType("lease.queued"));
  await expect(
    second.call("bench_acquire", { bench, waitMs: 1 }, { id: "same" }),
  ).rejects.toMatchObject({
    code: "BENCH_BUSY",
  });
  await holder.call("bench_release", { bench });
  expect((await waiting).holder).toBe("next");
});
