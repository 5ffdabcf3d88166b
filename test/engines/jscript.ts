// The contract's programs, for the engines that run analyzer scripts.
import type { TempFolder } from "../rigs/temp.js";

const sums = `function square(n) {
  var result = n * n;
  return result;
}
function main() {
  var values = [10, 20, 30], total = 0;
  for (var i = 1; i <= 4; i++) {
    var part = square(i);
    total = total + part;
  }
  Host.ReportOut("total " + total);
}
main();
`;

/** `more` is added to each launch. */
export function jscriptPrograms(temp: TempFolder, more = {}) {
  const program = (name: string, text: string) => {
    const source = temp.write(name, text);
    return { source, launch: { program: source, ...more } };
  };
  return {
    ...program("sums.ajs", sums),
    lines: { callee: 2, call: 8, afterCall: 9, print: 11 },
    endless: program("endless.ajs", 'ReportOut("spinning");\nfor (var n = 0; ; ) n++;'),
    throwing: { ...program("throwing.ajs", 'var a = 1;\nthrow new Error("boom");'), line: 2 },
  };
}
