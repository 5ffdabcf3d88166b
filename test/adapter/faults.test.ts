import { TempFolder } from "../rigs/temp.js";
import { Driven, isAlive, pidsIn, scripted } from "./rig.js";

const folder = new TempFolder();
const launch = { program: folder.write("main.txt", ""), stopOnEntry: true };
const pids = folder.at("pids.json");

afterEach(Driven.endAll);
afterAll(() => folder.remove());

/** An adapter with two children: one in a session of its own, one with an empty environment. */
const faulty = (...flags: string[]) => ({
  ...scripted(`pids=${pids}`, ...flags),
  requestTimeoutMs: /hang|mute/.test(flags.join()) ? 2000 : 20_000,
});

async function expectFailure(run: Driven, why: string) {
  const { reason, error } = await run.ending();
  expect([reason, error.code]).toEqual(["failed", "ENGINE_FAILED"]);
  expect(error.message).toContain(why);
  expect(error.message).toContain("scripted adapter: last words");
  expect(pidsIn(pids).filter(isAlive)).toEqual([]);
  expect(run.events.at(-1).type).toBe("session.ended");
}

test("a missing adapter fails the launch, by name", async () => {
  await expect(Driven.start({ command: [folder.at("absent")] }, launch)).rejects.toMatchObject({
    code: "ENGINE_FAILED",
    message: expect.stringMatching(/under-test could not be started.*absent ENOENT/),
  });
});

test.each([
  [["crash=initialize"], "exited with 9"],
  [["garbage=initialize"], "Segmentation fault"],
  [["hang=initialize"], "did not answer initialize"],
  [["refuse=launch"], "refused launch: it will not"],
  [["mute"], "did not say initialized"],
  [["crash=launch", "port=${port}"], "exited with 9"],
])("%j fails the launch cleanly, with the adapter's stderr", async (flags, why) => {
  const run = await Driven.create(faulty(...flags), launch);
  await expect(run.target.start()).rejects.toThrow(why);
  await expectFailure(run, why);
});

test.each([
  ["crash=next", "exited with 9"],
  ["garbage=next", "Segmentation fault"],
  ["hang=next", "did not answer next"],
])("%s ends a paused session likewise", async (flag, why) => {
  const run = await Driven.start(faulty(flag), launch);
  await run.stop();
  await expect(run.target.resume("over", {})).rejects.toThrow(why);
  await expectFailure(run, why);
});

test("an answer of the wrong shape ends the session", async () => {
  await expectFailure(await Driven.start(faulty("wrong=stackTrace"), launch), "stackTrace wrongly");
});

test("a stop is still shown if the adapter refuses its scopes", async () => {
  const run = await Driven.start(scripted("refuse=scopes"), launch);
  expect(await run.stop()).toMatchObject({ line: 1, locals: [] });
  expect(run.output("console")).toContain("refused scopes");
});

test("the session outlives an evaluation that times out", async () => {
  const run = await Driven.start(scripted("hang=evaluate"), launch);
  await run.stop();
  await expect(run.evaluate("1", { timeoutMs: 20 })).rejects.toMatchObject({ code: "TIMEOUT" });
  expect((await run.move("over")).line).toBe(2);
});

test("an adapter that ignores disconnect is killed, with its children", async () => {
  const run = await Driven.start(faulty("hang=disconnect"), launch);
  await Promise.all([run.target.end(), run.target.end()]);
  expect(run.all("session.ended")).toEqual([{ reason: "disconnected" }]);
  expect(pidsIn(pids).filter(isAlive)).toEqual([]);
});

test("a session can be ended while it starts", async () => {
  const run = await Driven.create(scripted("hang=launch"), launch);
  await Promise.all([run.target.start(), run.target.end()]);
  expect(run.all("session.ended")).toEqual([{ reason: "disconnected" }]);
});
