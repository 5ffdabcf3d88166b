import fc from "fast-check";
import { PNG } from "pngjs";
import { asPng } from "../../native-worker/instruments/picture.js";
import { Replies, wrongReply } from "../../native-worker/instruments/scpi/replies.js";
import { Interpreter } from "../../native-worker/instruments/simulator/interpreter.js";
import { probesFor } from "../../native-worker/instruments/simulator/signals/index.js";
import { simulator as rigol } from "../../native-worker/instruments/vendors/rigol/simulator.js";
import { fuzzing, mutated } from "../rigs/fuzz.js";
import { block } from "./bench.js";

/** `bytes`, arriving in pieces of these sizes, over a transport that may mark a reply's end. */
function arriving(bytes: Buffer, sizes: number[], marksEnd = false) {
  let [at, turn] = [0, 0];
  return new Replies(async () => {
    if (at >= bytes.length) throw wrongReply("fell silent");
    const piece = bytes.subarray(at, (at += sizes[turn++ % sizes.length]));
    return { bytes: piece, endsMessage: marksEnd && at >= bytes.length };
  });
}
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });
const join = (...parts: (string | Uint8Array)[]) =>
  Buffer.concat(parts.map((part) => Buffer.from(part)));
const refusal = (error) => expect(error).toMatchObject({ code: "INSTRUMENT_ERROR" });

/** Two rows of one pixel each, from the bottom up: red, then blue above it. */
const bmp = join(
  "BM",
  Buffer.from(Int32Array.of(74, 0, 66, 40, 1, 2, 0x18_0001, 0, 8, 0, 0, 0, 0, 0, 0, 0).buffer),
  Buffer.of(0, 0, 255, 0, 255, 0, 0, 0),
);
const png = PNG.sync.write(new PNG({ width: 2, height: 2 }));

test("a block of any bytes ends where its header says, however it is cut up", async () => {
  const data = fc
    .array(fc.oneof(fc.constantFrom(10, 13, 35), fc.nat(255)))
    .map((bytes) => Buffer.from(bytes));
  await fc.assert(
    fc.asyncProperty(
      data,
      fc.nat(9),
      fc.constantFrom("", "C1:WF DAT2,"),
      fc.constantFrom("\n", "\r\n", "\n\n"),
      sizes,
      async (bytes, digits, prefix, end, cuts) => {
        const length = String(bytes.length).padStart(digits, "0");
        const replies = arriving(
          join(`${prefix}#${length.length}${length}`, bytes, end, "STOP\n"),
          cuts,
        );
        expect(await replies.block(1000)).toEqual(bytes);
        expect(await replies.line()).toBe("STOP");
      },
    ),
    fuzzing(500),
  );
});

test("a picture with no header ends where its own structure says", async () => {
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(png, bmp), sizes, async (picture, cuts) => {
      const replies = arriving(join(picture, "\n1\n"), cuts);
      expect(await replies.barePicture()).toEqual(picture);
      expect(await replies.line()).toBe("1");
    }),
    fuzzing(50),
  );
});

describe("where the transport marks the end of a reply", () => {
  test("a line needs no line end", async () => {
    const replies = arriving(join("1"), [1], true);
    expect([await replies.isBlockNext(), await replies.line()]).toEqual([false, "1"]);
  });

  test("a block needs no line end", async () => {
    expect(await arriving(join("#15hello"), [3], true).block(5)).toEqual(join("hello"));
  });

  test("a short block is refused without waiting for more", async () => {
    await expect(arriving(join("#15hel"), [3], true).block(5)).rejects.toThrow("too soon");
  });

  test("a block's line end does not make up for a lost byte", async () => {
    await expect(arriving(join("#15hell\n"), [3], true).block(5)).rejects.toThrow("too soon");
  });

  test("the next reply is read after it", async () => {
    const messages = ["STOP", "RUN\n", "WAIT"];
    const replies = new Replies(async () => ({ bytes: join(messages.shift()), endsMessage: true }));
    const lines = [await replies.line(), await replies.line(), await replies.line()];
    expect(lines).toEqual(["STOP", "RUN", "WAIT"]);
  });
});

test("a BMP becomes a PNG, the right way up", () => {
  expect([...PNG.sync.read(asPng(bmp)).data]).toEqual([0, 0, 255, 255, 255, 0, 0, 255]);
});

describe("fuzzing", () => {
  test("a mangled block is refused, or is exactly what its header announces", async () => {
    const samples = [join(block(Buffer.from("ab\ncd#12ef")), "\n"), join("DESC,#15hello\r\n")];
    await fc.assert(
      fc.asyncProperty(mutated(samples), sizes, async (bytes, cuts) => {
        const data = await arriving(bytes, cuts).block(100).catch(refusal);
        if (!data) return;
        const hash = bytes.indexOf("#");
        const start = hash + 2 + Number(bytes.toString("latin1", hash + 1, hash + 2));
        const end = start + Number(bytes.toString("latin1", hash + 2, start));
        expect(data).toEqual(bytes.subarray(start, end));
        expect(bytes.toString("latin1", end)).toMatch(/^\r?\n/);
      }),
      fuzzing(3000),
    );
  });

  test("a mangled picture is refused, or is given as a PNG", async () => {
    await fc.assert(
      fc.asyncProperty(mutated([png, bmp]), sizes, async (bytes, cuts) => {
        const picture = await arriving(bytes, cuts).barePicture().then(asPng).catch(refusal);
        if (picture) expect(picture.toString("latin1", 1, 4)).toBe("PNG");
      }),
      fuzzing(2000),
    );
  });

  test("no mangled command stops the simulator from answering", async () => {
    const commands = [
      ":CHAN1:SCAL 0.5;OFFS -1",
      ":ACQ:MDEP 12000;:WAV:PRE?",
      ":TIM:SCAL 1e-3;:WAV:STAR 5;STOP 9;DATA?",
      ":CHAN2:PROB 10;:SYST:ERR?",
    ];
    const scope = new Interpreter(rigol, "DS1104Z", await probesFor());
    scope.run(":STOP");
    fc.assert(
      fc.property(mutated(commands.map((line) => Buffer.from(line))), (bytes) => {
        scope.run(bytes.toString("latin1"));
        expect(scope.run(":CHAN1:SCAL?;OFFS?;:TIM:SCAL?").map(Number).every(Number.isFinite)).toBe(
          true,
        );
      }),
      fuzzing(1000),
    );
  });
});
