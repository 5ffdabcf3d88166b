import type { Client } from "../../services/client/index.js";
import { allBenchEvents, eventIn, ofType } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { COUNTER } from "./scripts.js";

let stack: Stack;
let admin: Client;
let program: string;
const tokens: Record<string, string> = {};

async function user(name: string) {
  tokens[name] ??= await stack.addUser(name, "operator");
  return stack.connect({ token: tokens[name] });
}

async function newBench(name: string) {
  await stack.addBench(name);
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
afterAll(() => stack.stop());

test("under another's lease nothing changes the bench, and a former holder's late step is refused", async () => {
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

test("a lease expires, and the next in the queue gets the bench", async () => {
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

test("a wait is bounded, and one that is cancelled leaves the queue", async () => {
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

test("by tags, a free bench is taken; with none free, the first to come free, and only that", async () => {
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

test("a revoked holder loses the bench", async () => {
  const on = await newBench("left");
  await (await user("gone")).call("bench_acquire", on);
  await admin.call("user_revoke", { name: "gone" });
  expect((await eventIn(admin, on, ofType("lease.ended"))).data.reason).toBe("revoked");
});

test("twenty clients race for one bench, 200 times: never two holders, and served in order", async () => {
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

test("a restart in mid-acquire leaves the holder and the queue as the log had them", async () => {
  const on = await newBench("kept");
  await (await user("ada")).call("bench_acquire", on);
  (await user("bo")).call("bench_acquire", { ...on, waitMs: 600_000 }).catch(() => undefined);
  await queuedFor(on, "bo");
  await stack.kill();
  await stack.restart();
  admin = await stack.connect();
  expect(await summaryOf("kept")).toMatchObject({ holder: "ada", queue: ["bo"] });
  // This one is opened from a checkpoint, and its early events must still be found.
  expect(await summaryOf("raced")).toMatchObject({ holder: null, queue: [] });
  const { events } = await admin.call("bench_events", { bench: "raced", cursor: 700, limit: 2 });
  expect(events.map(({ seq }) => seq)).toEqual([701, 702]);
});

test("a call with another's id does not take their place in the queue", async () => {
  await stack.addBench("tickets");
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
