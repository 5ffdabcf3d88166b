import { SharedCache } from "../../services/broker/replay/shared-cache.js";

function cacheOf100() {
  const cache = new SharedCache<string>({ totalBytes: 100, userBytes: 50, idleMs: 60_000 });
  const loads: string[] = [];
  const hold = (holder: { user: string }, name: string, bytes: number) =>
    cache.hold(holder, name, async (resize) => {
      loads.push(name);
      resize(bytes);
      return name;
    });
  async function use(user: string, name: string, bytes: number) {
    const holder = { user };
    await hold(holder, name, bytes).finally(() => cache.release(holder));
  }
  return { cache, loads, hold, use };
}

test("a user who goes past their share pushes out only their own", async () => {
  const { loads, use } = cacheOf100();
  await use("ada", "hers", 40);
  for (const name of ["1", "2", "3", "4", "3", "1"]) await use("bo", name, 20);
  await use("ada", "hers", 40);
  expect(loads).toEqual(["hers", "1", "2", "3", "4", "1"]);
});

test("past the total, the user who has most gives way", async () => {
  const { loads, use } = cacheOf100();
  await use("ada", "small", 20);
  await use("bo", "large", 50);
  await use("cy", "new", 40);
  await use("ada", "small", 20);
  await use("bo", "large", 50);
  expect(loads).toEqual(["small", "large", "new", "large"]);
});

test("what is held counts only against its own user's share", async () => {
  const { hold, use } = cacheOf100();
  await hold({ user: "bo" }, "first", 30);
  await expect(use("bo", "second", 30)).rejects.toMatchObject({ code: "TOO_LARGE" });
  await use("ada", "hers", 50);
});

test("a load is refused only while all the room is held", async () => {
  const { cache, hold, use } = cacheOf100();
  const ada = { user: "ada" };
  await Promise.all([hold(ada, "a", 50), hold({ user: "bo" }, "b", 50)]);
  await expect(use("cy", "c", 10)).rejects.toMatchObject({ code: "RATE_LIMITED" });
  cache.release(ada);
  await use("cy", "c", 10);
});

test("memory that a holder reserves counts until it is released", async () => {
  const { cache, use } = cacheOf100();
  const bo = { user: "bo" };
  expect(() => cache.reserve(bo, "work", 1000)).toThrow("more than a user's 50 bytes");
  cache.reserve(bo, "work", 30);
  await expect(use("bo", "other", 30)).rejects.toMatchObject({ code: "TOO_LARGE" });
  cache.release(bo);
  await use("bo", "other", 50);
});
