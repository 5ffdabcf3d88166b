import { fileReader, plain } from "./files.js";

const read = fileReader();

// Written out, so that a change to the writer cannot hide a change to the format.
const version1 = Buffer.from(
  'scopebus-capture\n{"version":1,"sampleCount":2,"sampleIntervalS":0.5,"startTimeS":-1,"channels":[' +
    '{"name":"CH1","unit":"V","encoding":"u8","zeroCode":128,"perCode":0.04,"offset":1,"holeCode":0},' +
    '{"name":"CH2","unit":"V","encoding":"i16","zeroCode":0,"perCode":0.001,"offset":0}],"notes":[],"source":{}}\n' +
    "\x83\x00\x0a\x01\xff\xff",
  "latin1",
);

test("a capture of format 1 is read", async () => {
  expect(plain(await read(version1))).toEqual({
    sampleIntervalS: 0.5,
    startTimeS: -1,
    channels: [
      { name: "CH1", unit: "V", samples: [1.12, NaN] },
      { name: "CH2", unit: "V", samples: [0.266, -0.001] },
    ],
  });
});

test("a capture that is cut short is refused", async () => {
  await expect(read(version1.subarray(0, -1))).rejects.toThrow("damaged or cut short");
});

test("a capture of a later format is refused", async () => {
  await expect(read('scopebus-capture\n{"version":2}\n')).rejects.toMatchObject({
    code: "VERSION_MISMATCH",
  });
});
