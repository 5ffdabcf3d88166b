// What an agent does, through the official MCP client, on a stack that was given no instrument.
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
let mcp: Mcp;
beforeAll(async () => {
  stack = await startStack();
  mcp = await startMcp(stack);
});
afterAll(async () => {
  await mcp?.close();
  await stack?.stop();
});

const analyzer = `var highest = -99;
for (var at = 0; at < Host.NumberOfSamples; at++) {
  highest = Math.max(highest, Host.ValueAt(1, at));
}
Host.ReportOut("peak " + highest + " at " + Host.Frequency + " Sa/s");
`;

test("configure, capture, measure, plot, then debug an analyzer over that capture", async () => {
  const { benches } = await mcp.call("bench_list");
  expect(JSON.stringify(benches)).toContain("simulated");
  const configured = await mcp.call("device_configure", {
    channels: [{ channel: 1, voltsPerDiv: 0.45, offsetV: 1.5 }],
  });
  expect(configured).toMatchObject({
    instrument: "simulated",
    simulated: true,
    adjusted: [{ took: 0.5 }],
  });

  const { dataFile } = await mcp.call("device_capture");
  const { channels } = await mcp.call("data_measure", { dataFile });
  expect(channels[0]).toMatchObject({
    name: "CH1",
    frequencyHz: expect.closeTo(1000, 1),
    dutyPercent: expect.closeTo(50, 1),
    overshootPercent: expect.closeTo(11, 0),
  });
  expect((await mcp.call("data_spectrum", { dataFile, channel: 2 })).thdPercent).toBeCloseTo(5, 0);
  for (const { content } of [
    await mcp.raw("data_plot", { dataFile }),
    await mcp.raw("device_screenshot"),
  ]) {
    expect(content).toContainEqual(
      expect.objectContaining({ type: "image", mimeType: "image/png" }),
    );
  }

  const program = stack.temp.write("peak.js", analyzer);
  const stop = await mcp.call("debug_launch", {
    program,
    dataFile,
    breakpoints: [{ source: program, lines: [5] }],
  });
  expect(stop.locals).toContainEqual(
    expect.objectContaining({ name: "highest", value: String(channels[0].max) }),
  );
  await mcp.call("debug_continue");
  expect(
    JSON.stringify(await mcp.call("analyzer_results", { sessionId: stop.sessionId })),
  ).toContain("2000000 Sa/s");

  const { events } = await (await stack.connect()).call("bench_events", { bench: "local" });
  expect(JSON.stringify(events)).toMatch(
    new RegExp(`device_configure.*device_capture.*${dataFile}.*device_screenshot`),
  );
  expect((await stack.run(["measure", dataFile])).stdout).toMatch(/frequency +1 kHz +1 kHz/);
});
