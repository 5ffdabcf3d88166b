// What a script sees of logic channels and of samples that are not evenly spaced.
import { TempFolder } from "../rigs/temp.js";
import { idleSession } from "../signals/sessions.js";
import { endRuns, Run } from "./run.js";

const temp = new TempFolder();
afterEach(endRuns);
afterAll(() => temp.remove());

async function printed(values: string, content: string | Buffer) {
  const script = `function at(timeS) { return ValueAt(1, timeS * Frequency); }
    ReportOut([${values}].join(" "));`;
  const { entries } = await Run.finish(script, { dataFile: temp.write("wave", content) });
  return entries.map(({ text }) => text);
}

test("a logic capture is DIG, with its own samples", async () => {
  const values =
    "DataType, Channels, NumberOfSamples, Frequency, ValueAt(3, 7999999), ValueAt(3, 8e6), AveValueAt(3, 8e6, 4)";
  expect(await printed(values, idleSession())).toEqual(["DIG 7 12000000 4000000 1 0 0.5"]);
});

test("a list of changes has each edge at its time", async () => {
  const changes = "Time [s],crank\n0,0\n1.495,1\n1.5,0\n2,1\n";
  expect(
    await printed("DataType, NumberOfSamples, at(1.49), at(1.495), at(1.5), at(2)", changes),
  ).toEqual([expect.stringContaining("resampled every 5 ms."), "DIG 401 0 1 0 1"]);
});

test("a short pulse in a long list of changes is kept", async () => {
  const changes = "Time [s],a\n0,0\n7.000000013,1\n7.000001013,0\n20,0\n";
  expect((await printed("at(6.9999995), at(7.0000006), at(7.0000016)", changes))[1]).toBe("0 1 0");
});

test("uneven analog samples are joined by lines", async () => {
  const ramp = "time,V(out)\n0,0\n0.125,1\n0.25,2\n4,9.5\n";
  expect((await printed("DataType, at(0.125), at(1), at(4)", ramp))[1]).toBe("ANA 1 3.5 9.5");
});
