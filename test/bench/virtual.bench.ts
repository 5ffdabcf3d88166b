import { startMcp, type Mcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { p50, round, sampleMs, timeMs, type Benchmark, type Figure } from "./harness.js";

const LINES = 100_000;

/** Leaves the script paused before its work, so that starting its process is not counted. */
const launch = (stack: Stack, mcp: Mcp, name: string, script: string, more = {}) =>
  mcp.call("debug_launch", { program: stack.temp.write(name, script), ...more });

async function outputRate(stack: Stack, mcp: Mcp): Promise<Figure> {
  await launch(stack, mcp, "print.ajs", `for (var n = 0; n < ${LINES}; n++) ReportOut(n + "\\n");`);
  let [lines, inOrder] = [0, true];
  const ms = await timeMs(async () => {
    await mcp.call("debug_continue");
    for (let page: any = { hasMore: true }; page.hasMore;) {
      page = await mcp.call("debug_read_output", { cursor: page.nextCursor, limit: 10_000 });
      for (const { text } of page.entries) inOrder &&= text === `${lines++}\n`;
    }
  });
  const rate = (1000 * lines) / ms;
  return {
    work: "100,000 output lines printed, logged and read back through MCP",
    measured: `${round(rate)} lines/s`,
    target: "100,000 lines/s, complete and in order",
    met: inOrder && lines === LINES && rate >= 100_000,
  };
}

async function paging(stack: Stack, mcp: Mcp): Promise<Figure> {
  const script = "var big = Array.from({ length: 1e6 }, (_, n) => n / 7);\ndebugger;";
  const { locals } = await launch(stack, mcp, "big.js", script, { stopOnEntry: false });
  const { variablesReference } = locals[0];
  const times = await sampleMs(50, (run) =>
    mcp.call("debug_variables", { variablesReference, start: run * 20_000, count: 100 }),
  );
  await mcp.call("debug_disconnect");
  return {
    work: "A page of 100 from a 1,000,000-element array, through MCP",
    measured: `${round(p50(times))} ms at p50, ${round(Math.max(...times))} ms at most`,
    target: "under 100 ms",
    met: p50(times) < 100,
  };
}

const benchmark: Benchmark = async (report) => {
  const stack = await startStack();
  const mcp = await startMcp(stack);
  try {
    for (const measure of [outputRate, paging]) report(await measure(stack, mcp));
  } finally {
    await mcp.close();
    await stack.stop();
  }
};

export default benchmark;
