import { call, changes, channelsOf, measured, near, seeded, sine } from "./files.js";

describe("arithmetic on channels", () => {
  const levels = (...channels: [name: string, unit: string, value: number][]) => ({
    ...channelsOf(2),
    channels: channels.map(([name, unit, value]) => ({
      name,
      unit,
      samples: Float64Array.of(value, value),
    })),
  });
  const scope = levels(["CH1", "V", 6], ["CH2", "V", 2], ["CH3", "A", 3]);
  const odd = levels(
    ["V(a)", "V", 5],
    ["D+", "V", 3],
    ["D-", "V", 1],
    ["Dev0/Ai0", "", 7],
    ["D+-D-", "V", 9],
  );

  test.each([
    ["CH1-CH2", 4, "V"],
    ["ch1 + ch2", 8, "V"],
    ["1-2", 4, "V"],
    ["CH1*CH3", 18, "W"],
    ["CH1/CH3", 2, "Ω"],
    ["CH1/CH2", 3, ""],
    ["CH1*CH2", 12, "V²"],
    ["CH1-CH2-CH2", 2, "V"],
    ["CH1-CH2*2", 2, "V"],
    ["(CH1-CH2)*CH3", 12, "W"],
    ["CH1*1e-3", 0.006, "V"],
  ])("%s is %d %s", async (channel, mean, unit) => {
    expect(await measured(scope, { channel })).toMatchObject({ name: channel, mean, unit });
  });

  test.each([
    ["D+-D-", 9],
    ["D+ - D-", 2],
    ["Dev0/Ai0", 7],
    ["Dev0/Ai0-V(a)", 2],
  ])("a sign in a name is part of the name in %s", async (channel, mean) => {
    expect((await measured(odd, { channel })).mean).toBe(mean);
  });

  test.each([
    ["CH1+CH3", /V \+ A has no meaning/],
    ["CH1-CH9", /no channel/],
    ["CH1-", /no channel/],
    ["2.5", /no channel/],
    [`${"CH1+".repeat(500)}CH1`, /no channel/],
  ])("bad arithmetic %# is refused", async (channel, message) => {
    await expect(measured(scope, { channel })).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringMatching(message),
    });
  });

  test("a division by zero is a skipped sample", async () => {
    const waveform = channelsOf(
      3,
      () => 1,
      (_, at) => at,
    );
    expect(await measured(waveform, { channel: "CH1/CH2" })).toMatchObject({ max: 1, skipped: 1 });
  });

  test("held values stay held", async () => {
    expect((await measured(changes([1, 4], 10), { channel: "D0*5" })).mean).toBe(1.5);
  });
});

describe("a reference channel", () => {
  const against = (waveform) => measured(waveform, { channel: 2, reference: "CH1" });

  test("gives the gain and phase of any noisy sine", async () => {
    const random = seeded(3);
    for (let trial = 0; trial < 20; trial++) {
      const [hz, gain, phaseDeg] = [
        300 + 3e4 * random() ** 3,
        0.05 + 3 * random(),
        350 * random() - 175,
      ];
      const delayS = -phaseDeg / 360 / hz;
      const output = (t: number) => 1 + gain * (sine(hz, t - delayS) + 0.2 * (random() - 0.5));
      const result = await against(channelsOf(10_000, (t) => sine(hz, t), output));
      expect(result.gain).toEqual(near(gain, 0.01));
      expect(result.gainDb).toBeCloseTo(20 * Math.log10(gain), 0);
      expect(result.phaseDeg).toBeCloseTo(phaseDeg, 0);
      expect(result.delayS * hz).toBeCloseTo(delayS * hz, 2);
    }
  });

  test("times pulses of different widths by their rises", async () => {
    const pulses = (from: number, to: number) => (_, at) =>
      Number(at % 1000 >= from && at % 1000 < to);
    const result = await against(channelsOf(10_000, pulses(100, 600), pulses(130, 400)));
    expect(result.delayS).toEqual(near(30e-6, 1e-6));
  });

  test("finds a delay of many bits in data", async () => {
    const bits = Array.from({ length: 300 }, seeded(4)).map(Math.round);
    const data = (at: number) => bits[Math.floor(at / 50)] ?? 0;
    const waveform = channelsOf(
      10_000,
      (_, at) => data(at),
      (_, at) => 3 * data(at - 333),
    );
    expect(await against(waveform)).toMatchObject({ delayS: 333e-6, gain: 3, phaseDeg: null });
  });

  test("finds the delay of one step", async () => {
    const step = (from: number, over: number) => (_, at) =>
      Math.max(0, Math.min(1, (at - from) / over));
    expect((await against(channelsOf(5000, step(1000, 10), step(1200, 100)))).delayS).toEqual(
      near(245e-6, 1e-3),
    );
  });

  test.each([
    ["another frequency", (t: number) => sine(1700, t), /does not follow/],
    ["noise", seeded(5), /does not follow/],
    ["a flat signal", () => 1, /flat/],
  ])("gives no figures for %s", async (_, volts, reason) => {
    expect(await against(channelsOf(10_000, (t) => sine(1000, t), volts))).toMatchObject({
      delayS: null,
      gain: null,
      reasons: { phaseDeg: expect.stringMatching(reason) },
    });
  });
});

describe("a search for pulses", () => {
  const list = changes([1, 2, 3, 3.1, 4, 7, 8, 9], 10);
  const found = async (waveform, args) => (await call("data_edges", waveform, args)).edges;

  test.each([
    [{ narrowerThanS: 0.5 }, [3]],
    [{ narrowerThanS: 1 }, [3, 3.1]],
    [{ narrowerThanS: 1, slope: "falling" }, [3.1]],
    [{ widerThanS: 1 }, [4]],
    [{ narrowerThanS: 0.5, widerThanS: 2 }, [3, 4]],
    [{ narrowerThanS: 1, widerThanS: 0.5 }, [3.1]],
  ])("with %j finds those at %j", async (args, timesS) => {
    expect((await found(list, args)).map(({ timeS }) => timeS)).toEqual(timesS);
  });

  test("finds the runts of both polarities in noise, and no whole pulse", async () => {
    const random = seeded(6);
    const clock = (at: number) => 3 * Math.max(0, Math.min(1, 0.5 - 3 * sine(1e-3, at - 0.5)));
    const runt = (at: number) => (at >= 2200 && at < 2220 ? 1.2 : at >= 5700 && at < 5710 ? -2 : 0);
    const waveform = channelsOf(10_000, (_, at) => clock(at) + runt(at) + 0.2 * (random() - 0.5));
    expect(await found(waveform, { runts: true })).toEqual([
      {
        timeS: near(2200e-6, 1e-3),
        slope: "rising",
        widthS: near(20e-6, 0.05),
        peak: near(1.3, 0.05),
      },
      {
        timeS: near(5700e-6, 1e-3),
        slope: "falling",
        widthS: near(10e-6, 0.1),
        peak: near(0.92, 0.05),
      },
    ]);
  });

  test("refuses to look for runts in a logic channel", async () => {
    await expect(found(list, { runts: true })).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  });
});
