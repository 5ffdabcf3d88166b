// An agent catches a rare glitch on a scope that it has never seen, through the official MCP client.
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { simulate } from "./bench.js";

let scope;
let stack: Stack;
let mcp: Mcp;

beforeAll(async () => {
  const signals = ["--signal", "glitch,every=200", "--signal", "uart,text=brown-out"];
  scope = await simulate("rigol", undefined, "vxi11", signals);
  stack = await startStack({ config: { instruments: { scope: { address: scope.address } } } });
  const prankster = await stack.connect();
  await prankster.call("device_configure", {
    channels: [
      { channel: 1, voltsPerDiv: 0.005, offsetV: -9, coupling: "gnd" },
      { channel: 2, enabled: false, voltsPerDiv: 10, coupling: "ac" },
    ],
    ...{ secondsPerDiv: 1e-7, delayS: 0.02 },
    trigger: { channel: 4, slope: "falling", levelV: 7, sweep: "normal" },
  });
  mcp = await startMcp(stack);
});
afterAll(async () => {
  await mcp?.close();
  await stack?.stop();
  await scope?.process.stop();
});

const analyzer = `var narrowest = Infinity;
for (var at = 1, rose = -1; at < Host.NumberOfSamples; at++) {
  var isHigh = Host.ValueAt(1, at) > 1.6, wasHigh = Host.ValueAt(1, at - 1) > 1.6;
  if (isHigh && !wasHigh) rose = at;
  if (wasHigh && !isHigh && rose >= 0) narrowest = Math.min(narrowest, at - rose);
}
var microseconds = Math.floor((1e6 * narrowest) / Host.Frequency);
Host.ReportOut("narrowest " + microseconds);
`;

test("autoscale, wait for the glitch, decode the UART beside it, and debug on it, in four calls", async () => {
  const scaled = await mcp.call("device_autoscale");
  expect(scaled.channels.map(({ signal }) => signal)).toEqual([
    "varying",
    "varying",
    "none",
    "none",
  ]);

  const caught = await mcp.call(
    "device_capture",
    { until: { channel: 1, narrowerThanS: 5e-5 }, name: "glitch", timeoutMs: 100_000 },
    { timeout: 110_000 },
  );
  expect(caught.until.state).toBe("hit");
  expect(caught.until.captures).toBeGreaterThan(100);

  const decoded = await mcp.call("data_decode", {
    dataFile: "glitch",
    protocol: "uart",
    channel: 2,
  });
  expect(decoded.options.baud).toBe(115_200);
  expect(decoded.summary).toMatchObject({
    begins: expect.stringContaining("brown-out"),
    errors: {},
  });

  const program = stack.temp.write("narrowest.js", analyzer);
  const breakpoints = [{ source: program, lines: [8] }];
  const stop = await mcp.call("debug_launch", { program, dataFile: "glitch", breakpoints });
  expect(stop.locals).toContainEqual(
    expect.objectContaining({ name: "microseconds", value: "10" }),
  );
}, 120_000);
