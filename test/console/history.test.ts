// The page's own arithmetic, which needs no browser.
import fc from "fast-check";
import { History } from "../../services/console/web/session/history.js";
import { OutputLog } from "../../services/console/web/session/output-log.js";
import { panned, valueAt, zoomed } from "../../services/console/web/waveform/span.js";

const logged = (fact: object, seq: number): any => ({ ...fact, seq, at: "", actor: "bench" });
const created = { type: "session.created", data: { controller: "ada/cli" } };

describe("a history", () => {
  test("passes over an event that comes twice", () => {
    const history = new History();
    history.add(logged(created, 1));
    history.add(logged(created, 1));
    expect(history.marks).toHaveLength(1);
  });

  test("refuses an event that would leave a gap", () => {
    const history = new History();
    history.add(logged(created, 1));
    expect(() => history.add(logged({ type: "resumed", data: {} }, 3))).toThrow(
      "Event 2 is missing",
    );
  });
});

describe("the output's tail", () => {
  const stdout = (text: string) => [{ category: "stdout", text }];

  test("is what had been printed by then, less the earlier characters that it counts", () => {
    fc.assert(
      fc.property(
        fc.array(fc.stringMatching(/^[ab\n]{0,12}$/)),
        fc.nat(12),
        fc.nat(40),
        (texts, seq, chars) => {
          const output = new OutputLog();
          texts.forEach((text, index) => output.add(index + 1, stdout(text)));
          const { runs, earlierChars } = output.tail(output.countAt(seq), chars);
          const [all, shown] = [
            texts.slice(0, seq).join(""),
            runs.map(({ text }) => text).join(""),
          ];
          expect(shown).toBe(all.slice(earlierChars));
          expect(shown.length).toBeLessThanOrEqual(chars);
          if (all.length <= chars) expect(earlierChars).toBe(0);
        },
      ),
    );
  });

  test("lets go of the oldest of a flood", () => {
    const output = new OutputLog();
    for (let seq = 1; seq <= 40; seq++) output.add(seq, stdout("x".repeat(1_000_000)));
    expect(output.tail(2, 100)).toEqual({ runs: [], earlierChars: 2_000_000, hasMore: false });
    expect(output.tail(40, 100)).toMatchObject({ earlierChars: 39_999_900, hasMore: true });
  });
});

describe("a waveform's span", () => {
  const whole = [-1, 9] as const;

  test("holds the pointed-at time still as it zooms", () => {
    expect(valueAt(0.25, zoomed([0, 4], 0.5, 0.25, whole, 0.1))).toBe(1);
  });

  test("zooms no closer than its least width", () => {
    expect(zoomed([0, 4], 0.001, 0, whole, 0.5)).toEqual([0, 0.5]);
  });

  test("never leaves the waveform", () => {
    expect(zoomed([0, 4], 100, 0.5, whole, 0.1)).toEqual(whole);
    expect(panned([0, 4], 100, whole)).toEqual([5, 9]);
  });
});
