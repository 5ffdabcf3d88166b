// The page's own arithmetic, which needs no browser.
import fc from "fast-check";
import { History } from "../../services/console/web/session/history.js";
import { OutputLog } from "../../services/console/web/session/output-log.js";
import { panned, valueAt, zoomed } from "../../services/console/web/waveform/span.js";
import { evolveSession, isLegal, isLinkUp, newSession } from "../../statecharts/index.js";

const logged = (fact: object, seq: number): any => ({ ...fact, seq, at: "", actor: "bench" });
const created = { type: "session.created", data: { controller: "ada/cli" } };

describe("a history", () => {
  const small = fc.integer({ min: 1, max: 3 });
  const client = fc.constantFrom("ada/cli", "bo/mcp", null);
  const fact = (type: string, data: object = {}) =>
    fc.record({ type: fc.constant(type), data: fc.record(data) });
  const facts = fc.oneof(
    ...["session.started", "resumed", "link.lost", "link.restored"].map((type) => fact(type)),
    ...["dialog.opened", "dialog.closed"].map((type) => fact(type, { hwnd: small })),
    ...["stopped", "locals.changed"].map((type) => fact(type, { totalLocals: fc.nat() })),
    fact("control.changed", { from: client, to: client }),
    fact("breakpoints.set", {
      owner: client,
      source: small,
      breakpoints: fc.array(fc.record({ id: fc.nat() })),
    }),
  );

  test("gives at each past moment what the broker's chart had then", () => {
    fc.assert(
      fc.property(fc.array(facts, { size: "large", maxLength: 80 }), (tried) => {
        const history = new History();
        const states = [newSession];
        for (const event of [created, ...tried].map(logged)) {
          event.seq = states.length;
          if (!isLegal(states.at(-1), event)) continue;
          history.add(event);
          states.push(evolveSession(states.at(-1), event));
        }
        states.forEach((session, seq) => {
          const { controller, modals, breakpoints, stop } = session.context;
          const scene = history.sceneAt(seq);
          expect(scene).toMatchObject({
            controller,
            modals,
            breakpoints,
            isLinkUp: isLinkUp(session),
          });
          expect(scene.stop?.totalLocals).toBe(stop?.totalLocals);
        });
      }),
      { numRuns: 25 },
    );
  });

  test("passes over an event that comes twice, and refuses a gap", () => {
    const history = new History();
    history.add(logged(created, 1));
    history.add(logged(created, 1));
    expect(history.moments).toHaveLength(1);
    expect(() => history.add(logged({ type: "resumed", data: {} }, 3))).toThrow(
      "Event 2 is missing",
    );
  });
});

describe("the output's tail", () => {
  const stdout = (text: string) => [{ category: "stdout", text }];

  test("is the end of what had been printed by then, and counts the rest", () => {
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

test("zooming holds the pointed-at time still, and nothing leaves the waveform", () => {
  const whole = [-1, 9] as const;
  expect(valueAt(0.25, zoomed([0, 4], 0.5, 0.25, whole, 0.1))).toBe(1);
  expect(zoomed([0, 4], 0.001, 0, whole, 0.5)).toEqual([0, 0.5]);
  expect(zoomed([0, 4], 100, 0.5, whole, 0.1)).toEqual(whole);
  expect(panned([0, 4], 100, whole)).toEqual([5, 9]);
});
