import { existsSync, readFileSync } from "node:fs";
import { readWaveform } from "../../../services/signals/index.js";
import { describeWith, shared, sharedFile } from "../../rigs/needs.js";
import { decode, expectFrames } from "./record.js";

const EXPECTED = "cases/files/expected.json";
const all = existsSync(sharedFile(EXPECTED)) ? readFileSync(sharedFile(EXPECTED), "utf8") : "{}";
const cases = Object.entries<any>(JSON.parse(all)).filter(([, { bus }]) => bus);

describeWith([shared(EXPECTED)], "captures of real buses", () => {
  test.each(cases)("%s decodes alike with its settings given or found", async (name, { bus }) => {
    const waveform = await readWaveform(sharedFile(`cases/files/${name}`));
    const given = await decode(waveform, bus.protocol, bus.options);
    const rate = bus.options.baud ?? bus.options.bitrate ?? given.summary.clockHz;
    expectFrames(given.frames, bus.frames, 1 / rate);
    expect(given.options).toMatchObject(bus.options);

    const { thresholdV, baud, bitrate, dataBitrate, cpol, cpha, version, ...rest } = bus.options;
    const found = await decode(waveform, bus.protocol, rest);
    expectFrames(found.frames, bus.frames, 1 / rate);
    expect(found.options).toMatchObject({
      ...bus.options,
      ...(thresholdV && { thresholdV: expect.closeTo(thresholdV, 0) }),
    });
  });
});
