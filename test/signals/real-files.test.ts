import { readFileSync } from "node:fs";
import { readWaveform } from "../../services/signals/index.js";
import { analyse } from "../../services/signals/analyses/index.js";
import { describeWith, shared, sharedFile } from "../rigs/needs.js";

describeWith([shared("waveforms/expected.json")], "files that real instruments saved", () => {
  const expected = JSON.parse(readFileSync(sharedFile("waveforms/expected.json"), "utf8"));

  test.each(Object.entries<any>(expected))("%s", async (name, wanted) => {
    const waveform = await readWaveform(sharedFile(`waveforms/${name}`));
    const result = await analyse("data_measure", waveform, {}, name);

    expect(result.sampleCount).toBe(wanted.sampleCount);
    expect(result.sampleIntervalS / wanted.sampleIntervalS).toBeCloseTo(1, 5);
    expect(result.startTimeS).toBe(wanted.startTimeS);
    expect(waveform.timesS).toBeUndefined();
    expect(result.channels).toMatchObject(
      wanted.channels.map(({ name, min, max, mean, rms }, at) => ({
        name: name ?? `CH${at + 1}`,
        unit: wanted.unit === "V" ? "V" : "FS",
        min,
        max,
        mean: expect.closeTo(mean, 9),
        rms: expect.closeTo(rms, 9),
      })),
    );
  });
});
