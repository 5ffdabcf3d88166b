import { PNG } from "pngjs";
import { TRACE_COLOURS } from "../../services/signals/plot/canvas.js";
import { plotSvg } from "../../services/signals/plot/svg.js";
import { call, measured, near, seeded, sine, synthesise } from "./files.js";

/** 0 to 3 V at 1 kHz, high for 30%, rising in 20 µs and falling in 50 µs. */
function pulse(timeS: number) {
  const us = (timeS * 1e6 + 900) % 1000;
  return 3 * Math.max(0, Math.min(1, us / 20, (335 - us) / 50));
}

describe("data_measure", () => {
  test("a sine", async () => {
    expect(await measured(synthesise(10_000, 1e-5, (t) => 1 + 2 * sine(50, t)))).toMatchObject({
      min: -1,
      max: 3,
      peakToPeak: 4,
      mean: near(1, 1e-9),
      rms: near(Math.sqrt(3), 1e-9),
      frequencyHz: near(50, 1e-6),
      periodS: near(0.02, 1e-6),
      dutyPercent: near(50, 1e-4),
      riseTimeS: near(Math.asin(0.8) / (Math.PI * 50), 1e-3),
      overshootPercent: 0,
    });
  });

  test("a pulse train with overshoot", async () => {
    const waveform = synthesise(10_000, 1e-6, (t, at) => pulse(t) + (at % 1000 === 125 ? 0.45 : 0));
    expect(await measured(waveform)).toMatchObject({
      frequencyHz: near(1000, 1e-6),
      dutyPercent: near(30, 1e-3),
      riseTimeS: near(16e-6, 1e-3),
      fallTimeS: near(40e-6, 1e-3),
      overshootPercent: near(15, 1e-2),
    });
  });

  test.each([34_321, 34_750, 34_990])(
    "a glitch at sample %i does not hide the frequency",
    async (glitch) => {
      const waveform = synthesise(50_000, 1e-6, (t, at) =>
        at === glitch ? 7.5 : 0.25 * sine(1000, t),
      );
      expect(await measured(waveform)).toMatchObject({
        max: 7.5,
        frequencyHz: near(1000, 1e-4),
        dutyPercent: near(50, 1e-3),
      });
    },
  );

  test("narrow pulses are not taken for glitches", async () => {
    const waveform = synthesise(50_000, 1e-6, (t, at) =>
      at % 10_000 === 5000 ? 5 : 0.1 * sine(1000, t),
    );
    expect((await measured(waveform)).frequencyHz).toEqual(near(100, 1e-4));
  });

  test("noise adds no edges", async () => {
    const random = seeded(1);
    const waveform = synthesise(50_000, 1e-6, (t) => sine(333, t) + 0.5 * (random() - 0.5));
    expect((await measured(waveform)).frequencyHz).toEqual(near(333, 0.002));
  });

  test("a triangle on a coarse converter has no overshoot", async () => {
    const waveform = synthesise(4000, 1e-6, (_, at) =>
      Math.round(Math.abs((at % 400) - 200) * 0.6),
    );
    expect(await measured(waveform)).toMatchObject({
      overshootPercent: 0,
      riseTimeS: near(160e-6, 0.02),
    });
  });

  const random = seeded(2);
  test.each([
    ["flat", () => 5, "frequencyHz", /flat/],
    ["a single step", (_, at) => Math.min(1, at / 50), "periodS", /less than one/],
    ["a single step", (_, at) => Math.min(1, at / 50), "fallTimeS", /no falling edge/],
    ["an ideal square", (_, at) => Number(at % 100 < 50), "riseTimeS", /shorter than a sample/],
    ["noise", () => random(), "frequencyHz", /not periodic/],
    ["all over range", () => Infinity, "mean", /no valid samples/],
  ])("%s gives null with a reason", async (_, volts, figure, reason) => {
    const result = await measured(synthesise(2000, 1e-6, volts));
    expect(result[figure]).toBeNull();
    expect(result.reasons[figure]).toMatch(reason);
  });

  test("missing and over-range samples are reported as skipped", async () => {
    expect(await measured(synthesise(4, 1, (_, at) => [1, NaN, Infinity, 3][at]))).toMatchObject({
      max: 3,
      mean: 2,
      skipped: 2,
    });
  });

  test("uneven times are honoured", async () => {
    const timesS = Float64Array.from({ length: 5000 }, (_, at) => (at / 5000) ** 2);
    const waveform = {
      ...synthesise(5000, timesS[4999] / 4999, (_, at) => sine(20, timesS[at])),
      timesS,
    };
    expect((await measured(waveform)).frequencyHz).toEqual(near(20, 1e-4));
    expect((await call("data_spectrum", waveform)).peaks[0]).toEqual({
      frequencyHz: near(20, 1e-3),
      amplitude: near(1, 0.01),
    });
  });
});

describe("selecting", () => {
  const ramp = synthesise(100, 0.1, (_, at) => at);
  const named = (...names: string[]) => ({
    ...ramp,
    channels: names.map((name) => ({ ...ramp.channels[0], name })),
  });

  test("a span takes the samples at both of its ends", async () => {
    expect(await call("data_measure", ramp, { fromS: 0.3, toS: 0.7 })).toMatchObject({
      sampleCount: 5,
      startTimeS: 0.3,
      channels: [{ min: 3, max: 7 }],
    });
  });

  test("an empty span says what there is", async () => {
    await expect(measured(ramp, { fromS: 11 })).rejects.toMatchObject({
      remedy: "The waveform runs from 0 s to 9.9 s.",
    });
  });

  test.each([
    [["CH2", "CH4"], 2, "CH2"],
    [["CH2", "CH4"], "ch4", "CH4"],
    [["1", "2"], "CH2", "2"],
    [["Channel A", "Channel B"], "B", "Channel B"],
    [["Channel A", "Channel B"], 1, "Channel A"],
  ])("of %j, %j is %s", async (names, channel, name) => {
    expect((await measured(named(...names), { channel })).name).toBe(name);
  });

  test("channel 1 is not CH2", async () => {
    await expect(measured(named("CH2", "CH4"), { channel: 1 })).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      remedy: expect.stringContaining("CH2, CH4"),
    });
  });
});

describe("data_spectrum", () => {
  const distorted = (t: number) =>
    0.5 + 2 * sine(1234.5, t) + 0.06 * sine(2469, t) + 0.08 * sine(3703.5, t);

  test.each(["hann", "flattop", "blackman"])(
    "with %s, tones between bins have their amplitudes, and side lobes are no peaks",
    async (window) => {
      expect(
        await call("data_spectrum", synthesise(10_000, 1e-5, distorted), { window }),
      ).toMatchObject({
        resolutionHz: 10,
        dc: near(0.5, 1e-3),
        peaks: [
          { frequencyHz: near(1234.5, 1e-4), amplitude: near(2, 2e-3) },
          { frequencyHz: near(3703.5, 1e-4), amplitude: near(0.08, 2e-3) },
          { frequencyHz: near(2469, 1e-4), amplitude: near(0.06, 2e-3) },
        ],
        thdPercent: near(5, 5e-3),
      });
    },
  );

  test("with no window, one tone is one peak", async () => {
    const { peaks } = await call(
      "data_spectrum",
      synthesise(10_000, 1e-5, (t) => sine(1234.5, t)),
      { window: "rectangular" },
    );
    expect(peaks).toEqual([{ frequencyHz: near(1234.5, 1e-3), amplitude: near(1, 5e-3) }]);
  });

  test("a square wave has its Fourier series", async () => {
    const result = await call(
      "data_spectrum",
      synthesise(20_000, 1e-6, (_, at) => (at % 1000 < 500 ? 1 : -1)),
      { peaks: 2, buckets: 100 },
    );
    expect(result.peaks).toEqual(
      [1, 3].map((n) => ({
        frequencyHz: near(1000 * n, 1e-4),
        amplitude: near(4 / Math.PI / n, 1e-3),
      })),
    );
    expect(result.thdPercent).toEqual(near(47.3, 5e-3));
    expect(result.bands.amplitudes[0]).toEqual(near(4 / Math.PI, 0.01));
  });

  test("a record longer than one transform is all used", async () => {
    const waveform = synthesise(2 ** 21, 1e-6, (t, at) => (at < 2 ** 20 ? 0 : sine(5000, t)));
    expect((await call("data_spectrum", waveform)).peaks[0]).toEqual({
      frequencyHz: near(5000, 1e-4),
      amplitude: near(Math.SQRT1_2, 0.01),
    });
  });

  test("a flat signal has no peaks and no THD", async () => {
    expect(
      await call(
        "data_spectrum",
        synthesise(100, 1, () => 3.3),
      ),
    ).toMatchObject({ peaks: [], thdPercent: null, reasons: { thdPercent: "the signal is flat" } });
  });
});

describe("data_edges", () => {
  const waveform = synthesise(1000, 7e-6, pulse);

  test("times lie between samples", async () => {
    const first = await call("data_edges", waveform, { limit: 2 });
    expect(first).toMatchObject({ level: 1.5, total: 14, hasMore: true });
    expect(first.edges).toEqual([
      { slope: "rising", timeS: near(110e-6, 1e-6) },
      { slope: "falling", timeS: near(410e-6, 1e-6) },
    ]);
  });

  test("a cursor counts only the edges of the chosen slope", async () => {
    const last = await call("data_edges", waveform, { slope: "rising", cursor: 6 });
    expect(last).toMatchObject({
      total: 7,
      hasMore: false,
      edges: [{ timeS: near(6110e-6, 1e-6) }],
    });
  });

  test("hysteresis keeps chatter out", async () => {
    const waveform = synthesise(1000, 1, (_, at) => at / 1000 + (at % 2) * 0.05);
    expect((await call("data_edges", waveform, { level: 0.5 })).total).toBe(1);
    expect(
      (await call("data_edges", waveform, { level: 0.5, hysteresis: 0 })).total,
    ).toBeGreaterThan(20);
  });
});

const spiky = synthesise(1_000_000, 1e-6, (_, at) => ({ 0: 5, 500_001: -5, 999_999: 5 })[at] ?? 0);

describe("data_read", () => {
  test("pages hold every sample once", async () => {
    const waveform = synthesise(5, 0.1, (_, at) => (at === 3 ? NaN : at));
    const first = await call("data_read", waveform, { limit: 3 });
    const second = await call("data_read", waveform, { limit: 3, cursor: first.nextCursor });
    expect(first).toMatchObject({
      timesS: [0, 0.1, 0.2],
      channels: [{ values: [0, 1, 2] }],
      hasMore: true,
    });
    expect(second).toMatchObject({
      timesS: [0.3, 0.4],
      channels: [{ values: [null, 4] }],
      hasMore: false,
    });
  });

  test("buckets keep every spike", async () => {
    expect(await call("data_read", spiky, { buckets: 4 })).toMatchObject({
      timesS: [0, 0.25, 0.5, 0.75],
      channels: [{ min: [0, 0, -5, 0], max: [5, 0, 0, 5] }],
    });
  });

  test("more buckets than samples gives the samples", async () => {
    expect(
      (
        await call(
          "data_read",
          synthesise(3, 1, (t) => t),
          { buckets: 100 },
        )
      ).channels[0].max,
    ).toEqual([0, 1, 2]);
  });
});

describe("data_plot", () => {
  const draw = async (waveform) =>
    PNG.sync.read(Buffer.from((await call("data_plot", waveform)).image.data, "base64"));

  test("one sample in a million shows, even at either end", async () => {
    const { width, data } = await draw(spiky);
    const columnsAt = (y: number) =>
      Array.from({ length: width }, (_, x) => x).filter(
        (x) =>
          `#${data.toString("hex", 4 * (y * width + x), 4 * (y * width + x) + 3)}` ===
          TRACE_COLOURS[0],
      );
    expect(columnsAt(100)).toEqual([96, 967]);
    expect(columnsAt(430)).toEqual([532]);
  });

  const tone = synthesise(1000, 1e-5, (t) => 0.2 * sine(300, t));

  test("axes are labelled with their units", () => {
    const labels = [...plotSvg(tone, "a<b.csv").matchAll(/>([^<]+)<\/text>/g)].map(
      ([, text]) => text,
    );
    expect(labels).toEqual(
      expect.arrayContaining(["a&#60;b.csv", "CH1", "-200 mV", "100 mV", "5 ms"]),
    );
  });

  test("the labels are drawn", async () => {
    const { width, data } = await draw(tone);
    expect(data.filter((byte, at) => (at >> 2) % width < 90 && byte < 100).length).toBeGreaterThan(
      300,
    );
  });

  test.each([[[1]], [[NaN, NaN]], [[2, 2, Infinity]]])("%j can be drawn", async (values) => {
    const waveform = synthesise(values.length, 1, (_, at) => values[at]);
    expect(plotSvg(waveform, "")).not.toContain("NaN");
    expect((await draw(waveform)).width).toBe(1000);
  });
});
