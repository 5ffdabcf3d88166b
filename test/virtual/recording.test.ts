import { endRuns, Run } from "./run.js";

afterEach(endRuns);

describe("output", () => {
  test("100,000 calls are as many entries, in order, with their markup", async () => {
    const run = await Run.finish(
      'for (var n = 0; n < 1e5; n++) ReportOut("<sp=" + n + " я😀>\\n");',
    );
    const wrong = run.entries.findIndex(({ text }, n) => text !== `<sp=${n} я😀>\n`);
    expect([run.entries.length, wrong]).toEqual([100_000, -1]);
  });

  test("a text of megabytes arrives whole, in pieces that are each text", async () => {
    const run = await Run.finish('ReportOut("a" + new Array(1e6 + 1).join("😀"));');
    expect(run.output === `a${"😀".repeat(1e6)}`).toBe(true);
    expect(run.entries.filter(({ text }) => /\p{Surrogate}/u.test(text))).toEqual([]);
  });

  test("a held script loses no output across a pause", async () => {
    const script = 'debugger; for (var n = 0; n < 500; n++) ReportOut(new Array(10001).join("x"));';
    const run = await Run.start(script);
    await run.stop();
    run.target.hold?.(true);
    await run.configure([{ column: 41, hitCondition: "500" }]);
    await run.target.resume("continue", {});
    // A script that was free to print would be done before another could start and end.
    const other = await Run.finish("for (var n = 0; n < 1e6; n++);");
    expect([other.ending.reason, run.output]).toEqual(["exited", ""]);
    await run.target.pause();
    expect(Number((await run.stop()).values.n)).toBeLessThan(110);
    run.target.hold?.(false);
    await run.go("continue");
    await run.runToEnd();
    expect(run.output).toHaveLength(5e6);
  });
});

describe("a rerun", () => {
  test("draws the same random numbers from the same seed", async () => {
    const draw = async (seed: number) =>
      (await Run.finish("ReportOut([Math.random(), Math.random()]);", { seed })).output;
    const [first, other] = await Promise.all([draw(7), draw(8)]);
    expect(first).toBe("0.13706416972787872,0.9981013056064013");
    expect(other).not.toBe(first);
  });

  test("reads the recorded clock, whatever the debugger evaluates meanwhile", async () => {
    const script = `const begun = Date.now();
      let reads = 0;
      while (new Date() - begun < 3) reads++;
      console.log(begun, reads, Date(), new Date(5).getTime(), new Date() instanceof Date, Math.random());`;
    const first = await Run.finish(script, { name: "a.js" });
    const clock = first.all("clock.read").flatMap(({ runs }) => runs);

    const again = await Run.start(script, { name: "a.js", clock, breakpoints: [2] });
    await again.stop();
    await again.evaluate("[Date.now(), Math.random()]");
    await again.runToEnd();
    expect(again.output).toBe(first.output);
    expect(first.output).toContain(" 5 true ");
  });

  test("that outlasts the recorded clock goes on from its last reading", async () => {
    const script =
      "var begun = +new Date(); while (new Date() - begun < 5); ReportOut(new Date().getUTCFullYear());";
    expect((await Run.finish(script, { clock: [[1000, 2]] })).output).toBe("1970");
  });
});
