import { engineContract } from "../engines/contract.js";
import { startStack, type Stack } from "../rigs/stack.js";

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

let stack: Stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

engineContract("virtual", async () => {
  const client = await stack.connect();
  const program = (name: string, text: string) => {
    const source = stack.temp.write(name, text);
    return { source, launch: { program: source } };
  };
  return {
    call: (operation, args) => client.callByName(operation, args),
    ...program("sums.ajs", sums),
    lines: { callee: 2, call: 8, afterCall: 9, print: 11 },
    endless: program("endless.ajs", 'ReportOut("spinning");\nfor (var n = 0; ; ) n++;'),
    throwing: { ...program("throwing.ajs", 'var a = 1;\nthrow new Error("boom");'), line: 2 },
    capabilities: [
      "pause",
      "evaluate",
      "setVariable",
      "conditionalBreakpoints",
      "hitBreakpoints",
      "logpoints",
      "exceptionBreakpoints",
      "recordSteps",
    ],
  };
});
