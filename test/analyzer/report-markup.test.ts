import fc from "fast-check";
import { parseReport, plainReport } from "../../protocols/text/report-markup.js";
import { fuzzing, mutated } from "../rigs/fuzz.js";

const red = { colour: "#ff0000", background: "#ffffff" };
const sample = (position: number) => ({ link: { to: "sample", position } });

test.each([
  ["a <ta=FF0000,FFFFFF low> b", [{ text: "a " }, { ...red, text: "low" }, { text: " b" }]],
  ["<ta=FF0000,FFFFFF>low\r\nnext", [{ ...red, text: "low" }, { text: "\r\nnext" }]],
  ["<sp=12.5 here>", [{ ...sample(12.5), text: "here" }]],
  ["<sp=12here>", [{ ...sample(12), text: "here" }]],
  ["<si=1,2 note>", [{ link: { to: "annotation", view: "1", item: "2" }, text: "note" }]],
  ["<sg=0,3 rpm>", [{ link: { to: "series", view: "0", item: "3" }, text: "rpm" }]],
  [
    "<sp=7 at <ta=FF0000,FFFFFF провал>>",
    [
      { ...sample(7), text: "at " },
      { ...sample(7), ...red, text: "провал" },
    ],
  ],
  ["<sp=7 <script>x</script>>", [{ ...sample(7), text: "<script>x</script>" }]],
])("%j is read into spans", (markup, spans) => {
  expect(parseReport(markup)).toEqual(spans);
});

test.each([
  "<script>alert(1)</script>",
  "1 < 2 > 0",
  "<ta=red,white text>",
  "<sp=x text>",
  "<ta=FF0000,FFFFFF never closed",
])("%j stays as typed", (markup) => {
  expect(parseReport(markup)).toEqual([{ text: markup }]);
});

test("two links to one sample stay two links", () => {
  expect(parseReport("<sp=1 a><sp=1 b>")).toHaveLength(2);
});

test("whatever the markup, no text is lost or reordered", () => {
  const piece = fc.constantFrom(
    "<",
    ">",
    "<sp=1 ",
    "<ta=000000,FFFFFF",
    "<b>",
    " ",
    "\n",
    "я",
    "ю",
  );
  const letters = (text: string) => text.replace(/[^яю\n]/g, "");
  const holds = (pieces: string[]) =>
    letters(plainReport(pieces.join(""))) === letters(pieces.join(""));
  fc.assert(fc.property(fc.array(piece, { maxLength: 40 }), holds), { seed: 1, numRuns: 1000 });
});

test("changed markup is read without losing its text", () => {
  const sample = Buffer.from("я <ta=FF0000,FFFFFF ю <sp=12 яю> я> <b>ю</b>\n<sp=3 я>");
  const letters = (text: string) => text.replace(/[^яю]/g, "");
  const holds = (text: string) => expect(letters(plainReport(text))).toBe(letters(text));
  fc.assert(fc.property(mutated([sample]).map(String), holds), fuzzing(3000));
});

// Quadratic work on these would outlast the test's time limit, and recursion would overflow.
test("a megabyte of openings, nested or never closed, is read", () => {
  const openings = "<sp=1 ".repeat(200_000);
  expect(plainReport(openings)).toBe(openings);
  expect(plainReport(`${openings}x${">".repeat(200_000)}`)).toBe("x");
  expect(plainReport("<a".repeat(500_000))).toHaveLength(1_000_000);
});
