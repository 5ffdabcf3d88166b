// The past is held against the one thing that cannot be wrong: really stepping there.
import { closePasts, Past } from "./past.js";
import { chance, randomProgram } from "./random-program.js";
import { byName, endRuns, Run } from "./run.js";

afterEach(async () => {
  await closePasts();
  await endRuns();
});

const seeds = (process.env.PAST_SEEDS ?? "1,2,3").split(",").map(Number);

const viewOf = ({ point, frames, locals }) => ({
  point,
  stack: frames.map(({ name, line, column }) => [name, line, column]),
  values: byName(locals),
});

/** Every stop of a run that is moved on by `onward`, with its form filled in on the way. */
async function liveStops(run: Run, onward: (stop) => Promise<unknown>) {
  const stops = [];
  for (let seen = 0; ; seen++) {
    await run.until(() => run.events.length > seen);
    const { type, data } = run.events[seen] as any;
    if (type === "session.ended") return stops;
    if (type === "stopped") await onward(stops[stops.push(data) - 1]);
    if (type !== "dialog.opened") continue;
    await run.target.dialogs.fill(data.hwnd, 1000, "17");
    await run.target.dialogs.dismiss(data.hwnd, "ok");
  }
}

describe.each(seeds)("the random program %i", (seed) => {
  const script = randomProgram(seed);

  test("has, at any point of its past, the place, stack and values of the live stop", async () => {
    const below = chance(seed);
    const run = await Run.start(script, { name: "a.js", stopOnEntry: true, exceptions: "all" });
    const stops = await liveStops(run, async ({ point, scopes }) => {
      const { variablesReference } = scopes.find(({ name }) => name === "Globals");
      const change = point > 5 ? below(25) : -1;
      if (change === 0)
        await run.evaluate("total += Math.ceil(Math.random() * 9) + Date.now() % 9");
      if (change === 1)
        await run.target.setVariable({ variablesReference, name: "total", value: "5" });
      await run.target.resume("into", {});
    });
    const past = new Past(run);
    const statements = stops.filter(({ thrown }) => !thrown);
    expect(statements.map(({ point }) => point)).toEqual(statements.map((_, at) => at + 1));
    expect(past.history.ending).toBe("exited");

    const jumps = Array.from({ length: 3 }, () => stops[below(stops.length)]);
    for (const stop of [...jumps, ...stops])
      expect(viewOf(await past.seek(stop))).toEqual(viewOf(stop));
  });

  test("hits its breakpoints at the same points live, forwards and backwards", async () => {
    const breakpoints = [
      { line: 2, hitCondition: "%2" },
      { line: 5, condition: "n == 0" },
      { line: 8 },
    ];
    const run = await Run.start(script, { name: "a.js", breakpoints });
    const live = await liveStops(run, () => run.target.resume("continue", {}));
    const past = new Past(run);
    const hitsFrom = async (at, backwards: boolean) => {
      const stops = [];
      while ((at = await past.move(at, "continue", backwards, { breakpoints }))?.hitBreakpointIds) {
        stops.push(at);
      }
      return stops.map(viewOf);
    };
    expect(live.length).toBeGreaterThan(1);
    expect(await hitsFrom({ point: 1 }, false)).toEqual(live.map(viewOf));
    expect((await hitsFrom(past.end, true)).reverse()).toEqual(live.map(viewOf));
  });
});
