// Files of many makers, each with figures that a separate script worked out.
import { readFileSync } from "node:fs";
import { analyse, readWaveform } from "../../services/signals/index.js";
import { describeWith, shared, sharedFile } from "../rigs/needs.js";

const near = (wanted: number, tolerance: number) => ({
  asymmetricMatch: (actual: number) => Math.abs(actual - wanted) <= tolerance,
  toAsymmetricMatcher: () => `${wanted} ± ${tolerance}`,
  $$typeof: Symbol.for("jest.asymmetricMatcher"),
});

describeWith([shared("cases/files/expected.json")], "files of many makers", () => {
  const expected = JSON.parse(readFileSync(sharedFile("cases/files/expected.json"), "utf8"));
  const cases = Object.entries<any>(expected);

  test.each(cases.filter(([, { refused }]) => refused))("%s is refused", async (name) => {
    await expect(readWaveform(sharedFile(`cases/files/${name}`))).rejects.toMatchObject({
      code: "BAD_FILE",
      message: expect.stringMatching(/spectrum|cut short|only defaults/),
    });
  });

  test.each(cases.filter(([, { refused }]) => !refused))(
    "%s gives its figures",
    async (name, wanted) => {
      const waveform = await readWaveform(sharedFile(`cases/files/${name}`));
      const result = await analyse("data_measure", waveform, {}, name);
      const close = (value: number) =>
        near(value, wanted.valueAbsTolerance ?? 1e-9 * Math.max(1, Math.abs(value)));

      expect(result).toMatchObject({
        sampleCount: wanted.sampleCount,
        sampleIntervalS: near(wanted.sampleIntervalS, wanted.sampleIntervalS * 1e-5),
        startTimeS:
          wanted.startTimeS === null
            ? expect.any(Number)
            : near(wanted.startTimeS, wanted.sampleIntervalS * 1e-3),
        channels: wanted.channels.map(({ name, unit = wanted.unit, min, max, mean, rms }) => ({
          name: name ?? expect.any(String),
          unit: unit ?? "",
          min: close(min),
          max: close(max),
          mean: close(mean),
          rms: close(rms),
        })),
      });
      for (const { name: channel, edgeCount, firstEdgesS } of wanted.channels) {
        if (edgeCount === undefined) continue;
        const query = { channel, cursor: 0, limit: 6 };
        const { total, edges } = await analyse("data_edges", waveform, query, name);
        expect([channel, total]).toEqual([channel, edgeCount]);
        if (firstEdgesS)
          expect(edges.map(({ timeS }) => timeS)).toEqual(
            firstEdgesS.map((timeS) => near(timeS, 1e-12)),
          );
      }
    },
  );
});
