import { checkHolder, decideLease, evolveLease, noLease } from "../../statecharts/index.js";

const claim = (user, untilMs) => ({ ticket: `${user}-1`, user, ttlMs: 1000, untilMs });
const granted = (user, untilMs = 1000) => ({ type: "lease.granted", data: claim(user, untilMs) });
const queued = (user, untilMs = 5000) => ({ type: "lease.queued", data: claim(user, untilMs) });
const ended = (user, reason, heldMs) => ({ type: "lease.ended", data: { user, reason, heldMs } });
const acquire = (user, waitMs = 0) => ({
  type: "acquire",
  ticket: `${user}-1`,
  user,
  ttlMs: 1000,
  waitMs,
});
const tick = (activeMs = 0, waiting = ["bo", "cy"]) => ({
  type: "tick",
  activeMs,
  waiting: new Set(waiting),
});
const unqueued = (user) => ({ type: "lease.unqueued", data: { ticket: `${user}-1`, user } });

const fold = (events) =>
  events.reduce(
    (lease, event) => evolveLease(lease, { ...event, at: new Date(0).toISOString() }),
    noLease,
  );

const given = (...events) => ({
  when: (request, nowMs = 0, occupant?, offline?) =>
    decideLease(request, fold(events), { bench: "b", nowMs, occupant, offline }),
});

test("a free bench is granted", () => {
  expect(given().when(acquire("ada"))).toEqual([granted("ada")]);
});

test("a held bench is refused with its holder's name", () => {
  expect(() => given(granted("ada")).when(acquire("bo"))).toThrow("ada has the bench b");
});

test("asking again renews", () => {
  expect(given(granted("ada")).when(acquire("ada"), 400)).toEqual([
    { type: "lease.renewed", data: { ttlMs: 1000, untilMs: 1400 } },
  ]);
});

test("a lease ends the moment that it expires", () => {
  expect(given(granted("ada")).when(tick(), 999)).toEqual([]);
  expect(given(granted("ada")).when(tick(), 1000)).toEqual([ended("ada", "expired", 1000)]);
});

test("any use, however slight, puts off the end by a whole term", () => {
  expect(given(granted("ada")).when(tick(10), 500)).toEqual([]);
  expect(given(granted("ada")).when(tick(10), 1000)).toEqual([
    { type: "lease.renewed", data: { ttlMs: 1000, untilMs: 1010 } },
  ]);
});

test("the queue is served in the order of arrival", () => {
  const freed = given(granted("ada"), queued("bo"), queued("cy"), ended("ada", "released", 1));
  expect(freed.when(tick(), 10)).toEqual([granted("bo", 1010)]);
  expect(freed.when(acquire("dee", 100), 10)).toEqual([queued("dee", 110)]);
});

test("a place for which no call waits leaves the queue", () => {
  expect(given(queued("bo")).when(tick(0, []))).toEqual([unqueued("bo")]);
});

test("a user who asks again keeps the same place in the queue", () => {
  const again = { ...acquire("bo", 100), ticket: "bo-2" };
  expect(given(granted("ada"), queued("bo")).when(again)).toEqual([]);
  expect(given(queued("bo")).when(again)).toEqual([granted("bo")]);
});

test("a log that has one user in the queue twice folds to both places", () => {
  const second = { type: "lease.queued", data: { ...claim("bo", 5000), ticket: "bo-2" } };
  expect(fold([queued("bo"), second]).queue).toEqual([queued("bo").data, second.data]);
});

const offline = [0, undefined, true] as const;

test("an offline bench is granted to nobody", () => {
  expect(() => given().when(acquire("ada", 100), ...offline)).toThrow("No worker is listening");
  expect(given(queued("bo")).when(tick(), ...offline)).toEqual([]);
});

test("the holder of an offline bench may still renew", () => {
  expect(given(granted("ada")).when(acquire("ada"), ...offline)).toMatchObject([
    { type: "lease.renewed" },
  ]);
});

test("a session on an exclusive engine holds the bench like a lease", () => {
  expect(() => given().when(acquire("bo"), 0, "ada")).toThrow("ada has the bench");
  expect(given(queued("bo")).when(tick(), 0, "ada")).toEqual([]);
  expect(given(queued("bo")).when(acquire("ada"), 0, "ada")).toEqual([granted("ada")]);
  expect(() => checkHolder("bo", noLease, { bench: "b", nowMs: 0, occupant: "ada" })).toThrow(
    "ada",
  );
});

test("only the holder's lease is ended", () => {
  expect(given(granted("ada")).when({ type: "end", user: "bo", reason: "released" })).toEqual([]);
});
