import fc from "fast-check";
import { decode, expectTraffic, record, SAMPLE_RATE, samplesPerBit } from "./record.js";
import { protocols, traffic } from "./traffic.js";

const runs = { seed: 17, numRuns: 25, endOnFailure: true };
const between = (min: number, max: number) =>
  fc.noBias(fc.integer({ min: 0, max: 1000 })).map((share) => min + ((max - min) * share) / 1000);
const seed = fc.noBias(fc.nat());
const recording = fc.record({
  samples: between(7, 16),
  jitter: between(0, 0.1),
  noiseV: fc.option(between(0, 0.4), { nil: undefined, freq: 2 }),
});
const rateOption = { uart: "baud", lin: "baud", can: "bitrate" };

describe.each(protocols)("%s, with jitter, noise and errors", (protocol) => {
  const frames = protocol === "can" ? 10 : 30;
  const rateName = rateOption[protocol];

  test("gives the frames that were sent, at a rate that is up to 1% out", () =>
    fc.assert(
      fc.asyncProperty(seed, recording, between(0.99, 1.01), async (seed, how, out) => {
        const bus = traffic[protocol]({ seed, frames, faulty: 0.2 });
        const rate = rateName && { [rateName]: (out * SAMPLE_RATE) / samplesPerBit(bus, how) };
        const options = { ...bus.given, ...bus.findable, ...rate, thresholdV: 1.65 };
        expectTraffic((await decode(record(bus, how), protocol, options)).frames, bus, how);
      }),
      runs,
    ));

  test("finds its threshold, rate, polarity and mode, and reports them", () =>
    fc.assert(
      fc.asyncProperty(seed, recording, fc.boolean(), async (seed, how, mayInvert) => {
        const bus = traffic[protocol]({ seed, frames, faulty: 0.15 });
        const invert = mayInvert && rateName !== undefined;
        if (invert) bus.lines.rx.first ^= 1;
        const waveform = record(bus, { ...how, volts: [1, 5] });
        const { frames: got, options, summary } = await decode(waveform, protocol, bus.given);

        expectTraffic(got, bus, how);
        expect(options).toMatchObject({ ...bus.findable, ...(rateName && { invert }) });
        const rate = (rateName ? options[rateName] : summary.clockHz) as number;
        expect(Math.abs((rate * samplesPerBit(bus, how)) / SAMPLE_RATE - 1)).toBeLessThan(0.02);
        expect(options.thresholdV).toEqual(
          how.noiseV === undefined ? undefined : expect.closeTo(3, 0),
        );
        expect(Buffer.byteLength(JSON.stringify(summary))).toBeLessThan(1000);
      }),
      runs,
    ));
});
