// Seeded mutations of an analyzer. What each should give is learnt by running it in a plain V8
// context, with none of the engine's or the gate's code.
import { isDeepStrictEqual } from "node:util";
import { deserialize, serialize } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Client } from "../../services/client/index.js";
import { startStack, type Stack } from "../rigs/stack.js";

const SEED = Number(process.env.SEED ?? 13);
const [CHANGES, REARRANGEMENTS] = [24, 6];

/** The breakpoint is on this line, where the oracle looks at `strokes`. */
const STOP = "  return strokes;";

// Most of what it computes is past the end of a preview, and none of that is printed.
const FUNCTIONS = [
  `function measure(count) {
  var strokes = [];
  for (var i = 0; i < count; i++) {
    strokes[i] = { late: i > 40, teeth: [i * 3, { width: i / 8 + 2 }] };
  }
${STOP}
}`,
  `function spare(strokes) {
  var unused = 7 * 6 + 5;
  return strokes.length > 9;
}`,
  `function save(isGood) {
  var file = new ActiveXObject("Scripting.FileSystemObject").CreateTextFile("verdict.txt");
  file.WriteLine(isGood ? "PASS" : "FAIL");
  file.WriteLine(12 + 0.5);
}`,
  `function draw(count) {
  var graphic = Host.CreateGraphic("Width", "mm", 255);
  graphic.AddPoint(count - 1, 1 / 0);
  Host.CreateGraphicView("Strokes").AddComment(4, count * 2, "steady");
}`,
];
const MAIN = `var totals = { by: { kind: [1, 2, 3] } };
save(spare(measure(60)));
draw(50);
Host.ReportOut("done");
`;
const SCRIPT = [...FUNCTIONS, MAIN].join("\n");

function resultsOf(script: string): unknown[] {
  const results: unknown[] = [];
  const keep = (...what: unknown[]) => void results.push(deserialize(serialize(what)));
  const host = (name: string): any =>
    new Proxy(
      {},
      {
        get:
          (_, method: string) =>
          (...args: unknown[]) => (keep(name, method, args), host(method)),
      },
    );
  const context: any = { Host: host("Host"), keep };
  context.ActiveXObject = function (name: string) {
    return host(name);
  };
  try {
    runInNewContext(script.replace(STOP, `keep(strokes, count, i);${STOP}`), context);
  } catch {
    keep("threw");
  }
  keep(context.totals);
  return results;
}

let state = SEED;
const below = (limit: number) =>
  Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * limit);

const SWAPS = { "+": "-", "-": "+", "*": "+", "/": "*", ">": "<", "<": "<=" };

/** Changes one number, text or operator. */
function change(): string {
  const sites = [...SCRIPT.matchAll(/\d+(\.\d+)?|"\w+"|(?<= )[-+*/<>](?= )/g)];
  const { 0: old, index } = sites[below(sites.length)];
  const now = SWAPS[old] ?? (old.startsWith('"') ? `"x${old.slice(1)}` : `${Number(old) + 1}`);
  return SCRIPT.slice(0, index) + now + SCRIPT.slice(index + old.length);
}

/** Puts the functions and the main code in another order, with comments and blank lines. */
function rearrange(): string {
  const blocks = [...FUNCTIONS, MAIN];
  const shuffled = [...blocks].map(() => blocks.splice(below(blocks.length), 1)[0]);
  const additions = ["", "", "", " // Why.", "\n", "\n/*\n  return strokes\n*/", "\n// }"];
  return shuffled.join("\n").replace(/$/gm, () => additions[below(additions.length)]);
}

let stack: Stack;
let client: Client;
let sessionId: string;

beforeAll(async () => {
  stack = await startStack();
  client = await stack.connect();
  const program = stack.temp.write("old/strokes.ajs", SCRIPT);
  const lines = [SCRIPT.split("\n").indexOf(STOP) + 1];
  await client.call("debug_launch", { program, breakpoints: [{ source: program, lines }] });
  ({ sessionId } = await client.call("debug_continue", {}));
});
afterAll(() => stack.stop());

const mutants = [
  ...Array.from({ length: CHANGES }, change),
  ...Array.from({ length: REARRANGEMENTS }, rearrange),
].map((script, n) => ({
  n,
  script,
  same: isDeepStrictEqual(resultsOf(script), resultsOf(SCRIPT)),
}));

test("the oracle tells rearrangements from most real changes", () => {
  expect(mutants.slice(CHANGES).filter(({ same }) => !same)).toEqual([]);
  expect(mutants.filter(({ same }) => !same).length).toBeGreaterThan(CHANGES / 2);
});

test.each(mutants)(`mutant $n of seed ${SEED} is the same: $same`, async ({ script, same }) => {
  const program = stack.temp.write("new/strokes.ajs", script);
  const verdict = await client.call("session_check", { sessionId, program });
  expect({ script, ...verdict }).toMatchObject({ script, same });
});
