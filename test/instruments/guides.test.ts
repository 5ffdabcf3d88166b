// Each driver's scaling, against figures from its maker's programming guide and not our simulator.
import { identify } from "../../native-worker/instruments/identify.js";
import { ScpiClient } from "../../native-worker/instruments/scpi/client.js";
import { captureHead } from "../../services/signals/formats/capture.js";
import { timeAt } from "../../services/signals/waveform.js";
import { fileReader } from "../signals/files.js";
import { block, scripted } from "./bench.js";

const read = fileReader();

async function withScope(answers, work) {
  const { address, close } = await scripted(answers);
  const scpi = new ScpiClient(address, 30_000);
  try {
    return await work(await identify(scpi));
  } finally {
    scpi.close();
    close();
  }
}

/** Channel 1, by way of the stored format. */
const traceOf = (answers) =>
  withScope(answers, async ({ driver, scpi }) => {
    const { coding, codes, ...timing } = await driver.trace(scpi, 1);
    const parts = [
      captureHead({
        ...timing,
        channels: [{ name: "CH1", unit: "V", ...coding }],
        notes: [],
        source: {},
      }),
    ];
    for await (const part of codes()) parts.push(part);
    const waveform = await read(Buffer.concat(parts));
    return {
      volts: [...waveform.channels[0].samples],
      timeS: (at: number) => timeAt(waveform, at),
    };
  });

const twoLineEnds = (prefix: string, data: Buffer) =>
  Buffer.concat([Buffer.from(prefix), block(data), Buffer.from("\n")]);

test.each([
  [0, 8.265626],
  [-20, 16.531252],
])(
  "Rigol DS1000Z: the guide's preamble, and (0x8E - YORigin - YREFerence) × YINCrement with an origin of %i",
  async (origin, volts) => {
    const trace = await traceOf({
      "*IDN?": "RIGOL TECHNOLOGIES,DS1102Z-E,1,1",
      ":ACQ:MDEP?": "AUTO",
      ":WAV:PRE?": `0,2,2,1,1.000000e-09,-3.000000e-03,0,4.132813e-01,${origin},122`,
      ":WAV:DATA?": block(Buffer.of(0x8e, 122 + origin)),
    });
    expect(trace.volts).toEqual([volts, 0]);
    expect(trace.timeS(1)).toBeCloseTo(-3e-3 + 1e-9, 15);
  },
);

test("Siglent PG01-E02C: code 2 at 0.5 V/div and an offset of -0.5 V is 0.54 V", async () => {
  const trace = await traceOf({
    "*IDN?": "Siglent Technologies,SDS1204X-E,1,1",
    "C1:VDIV?": "C1:VDIV 5.00E-01V",
    "C1:OFST?": "C1:OFST -5.00E-01V",
    "TDIV?": "TDIV 5.00E-09S",
    "TRDL?": "TRDL 0.00E+00S",
    "SARA?": "SARA 1.00GSa/s",
    "SANU? C1": "SANU 2.00E+00pts",
    "C1:WF? DAT2": twoLineEnds("C1:WF ALL,", Buffer.of(2, 0xfc)),
  });
  // The guide makes 0xFC -3, by taking 255 from it. As a signed byte it is -4.
  expect(trace.volts).toEqual([0.54, 0.42]);
  expect([trace.timeS(0), trace.timeS(1)]).toEqual([
    expect.closeTo(-35e-9, 15),
    expect.closeTo(-34e-9, 15),
  ]);
});

test.each([30, 30 * 256])(
  "Siglent EN11: code -11 at 10 V/div and an offset of 14.5 V is -18.167 V, with %i codes a division",
  async (codesPerDiv) => {
    const descriptor = Buffer.alloc(346);
    descriptor.writeInt32LE(1, 116);
    for (const [at, value] of [
      [156, 10],
      [160, 14.5],
      [164, codesPerDiv],
      [176, 2e-10],
      [328, 1],
    ])
      descriptor.writeFloatLE(value, at);
    descriptor.writeDoubleLE(1.72e-8, 180);
    const trace = await traceOf({
      "*IDN?": "Siglent Technologies,SDS2354X Plus,1,1",
      ":WAV:PRE?": block(descriptor),
      ":TIM:SCAL?": "2.00E-08",
      ":WAV:DATA?": twoLineEnds("", Buffer.of(0xf5)),
    });
    expect(trace.volts).toEqual([expect.closeTo(-18.167, 3)]);
    expect(trace.timeS(0)).toBeCloseTo(-82.8e-9, 15);
  },
);

test("Keysight 2000 X: the fourth point is at 22 ns, and volts are (data - yreference) × yincrement + yorigin", async () => {
  const trace = await traceOf({
    "*IDN?": "AGILENT TECHNOLOGIES,DSO-X 2022A,1,1",
    ":ACQ:TYPE?": "NORM",
    ":WAV:PRE?": "+0,+0,+4,+1,+2.0E-09,+1.6E-08,+0,+4.0E-02,+1.5E+00,+128",
    ":WAV:DATA?": block(Buffer.of(128, 153, 0, 10)),
  });
  expect(trace.timeS(3)).toBeCloseTo(22e-9, 15);
  expect(trace.volts).toEqual([1.5, 2.5, NaN, -3.22]);
});

test.each([
  ["0.0000", "0.0000", [0.2, -0.4]],
  ["3200", "1.0000", [1.1, 0.5]],
])(
  "Tektronix: the manual's preamble, where 6400 codes are 200 mV, with YOFF %s and YZERO %s",
  async (codeOffset, zero, volts) => {
    const trace = await traceOf({
      "*IDN?": "TEKTRONIX,MSO58,1,CF:91.1CT FV:1.2",
      "WFMO:PT_FMT?": "Y",
      "WFMO:NR_PT?": "2",
      "WFMO:XINCR?": "80.0000E-9",
      "WFMO:XZERO?": "0.0000",
      "WFMO:PT_OFF?": "625",
      "WFMO:YMULT?": ":WFMOUTPRE:YMULT 31.2500E-6",
      "WFMO:YOFF?": codeOffset,
      "WFMO:YZERO?": zero,
      "CURV?": block(Buffer.from(Int16Array.of(6400, -12_800).buffer)),
    });
    expect(trace.volts).toEqual(volts);
    expect(trace.timeS(0)).toBeCloseTo(-50e-6, 15);
  },
);

test.each([
  ["RIGOL TECHNOLOGIES,DS1102Z-E", "rigol", 2],
  ["RIGOL TECHNOLOGIES,MHO98", "rigol", 4],
  ["RIGOL TECHNOLOGIES,DHO924S", "rigol", 4],
  ["Siglent Technologies,SDS2104X+", "siglent", 4],
  ["Siglent Technologies,SHS1102X", "siglent", 2],
  ["Siglent Technologies,SHS810X", "siglent", 2],
  ["Teledyne Test Tools,T3DSO1204", "siglent-legacy", 4],
  ["KEYSIGHT TECHNOLOGIES,HD304MSO", "keysight", 4],
  ["AGILENT TECHNOLOGIES,MSO-X 4154A", "keysight", 4],
  ["TEKTRONIX,MSO24", "tektronix", 4],
  ["TEKTRONIX,MDO34", "tektronix", 4],
  ["RIGOL TECHNOLOGIES,MSO5074", "rigol", 4],
  ["Siglent Technologies,SDS1202X-E", "siglent-legacy", 2],
  ["Siglent Technologies,SDS1102X+", "siglent-legacy", 2],
  ["Siglent Technologies,SDS2104X Plus", "siglent", 4],
  ["Siglent Technologies,SDS814X HD", "siglent", 4],
  ["Siglent Technologies,SDS5034X", "siglent", 4],
  ["KEYSIGHT TECHNOLOGIES,DSOX1204G", "keysight", 4],
  ["KEYSIGHT TECHNOLOGIES,EDUX1052A", "keysight", 2],
  ["TEKTRONIX,MSO46", "tektronix", 6],
  ["TEKTRONIX,MSO68B", "tektronix", 8],
])("%s speaks %s and has %i channels", async (name, dialect, count) => {
  const scope = await withScope({ "*IDN?": `${name},1,1` }, (found) => found);
  expect([scope.dialect, scope.channels.length]).toEqual([dialect, count]);
});

test.each([
  "RIGOL TECHNOLOGIES,DP832",
  "Siglent Technologies,SDG2042X",
  "TEKTRONIX,TDS 2024B",
  "RIGOL TECHNOLOGIES,DS2202A",
  "RIGOL TECHNOLOGIES,MSO2302A",
  "RIGOL TECHNOLOGIES,DS1102E",
  "KEYSIGHT TECHNOLOGIES,DSOX91304A",
  "Agilent Technologies,DSO-X 92004A",
  "TEKTRONIX,MDO3024",
])("%s is not driven by guesswork", async (name) => {
  await expect(withScope({ "*IDN?": `${name},1,1` }, () => undefined)).rejects.toMatchObject({
    code: "UNSUPPORTED",
    remedy: expect.stringContaining("set dialect"),
  });
});

test.each([
  ["Tektronix", { "*IDN?": "TEKTRONIX,MSO58,1,1", "WFMO:PT_FMT?": "ENV" }],
  [
    "Keysight",
    {
      "*IDN?": "AGILENT TECHNOLOGIES,DSO-X 2022A,1,1",
      ":ACQ:TYPE?": "PEAK",
      ":WAV:PRE?": "+1,+1,+4,+1,+2.0E-09,+1.6E-08,+0,+4.0E-02,+1.5E+00,+128",
    },
  ],
])("%s: the pairs of peak detect are not taken for samples", async (_, answers) => {
  await expect(traceOf(answers)).rejects.toThrow("peak detect");
});
