// We wrote both the drivers and the simulator, so a mistake could be in both. Others' clients cannot share it.
import { Process } from "../rigs/cli.js";
import { describeWith, program } from "../rigs/needs.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { simulate } from "./bench.js";

const tools = [
  program("sigrok-cli", "apt install sigrok-cli"),
  program("lxi", "apt install lxi-tools"),
];

describeWith(tools, "clients that we did not write", () => {
  let stack: Stack;
  let client;
  let rigol;
  beforeAll(async () => {
    rigol = await simulate("rigol");
    stack = await startStack({ config: { instruments: { scope: { address: rigol.address } } } });
    client = await stack.connect();
  });
  afterAll(async () => {
    await stack?.stop();
    await rigol?.process.stop();
  });

  const lxi = async (port: number, command: string) =>
    (
      await new Process("lxi", [
        "scpi",
        "--raw",
        "--address",
        "127.0.0.1",
        "--port",
        String(port),
        "--timeout",
        "30",
        command,
      ]).finish()
    ).stdout.trim();

  test("sigrok's rigol-ds driver reads the same volts as we do", async () => {
    await client.call("device_configure", {
      channels: [{ channel: 2, probe: 10, voltsPerDiv: 0.5, offsetV: 0.3 }],
    });
    const { dataFile } = await client.call("device_capture", { channels: [2] });
    const ours = [];
    for (const cursor of [0, 6000])
      ours.push(
        ...(await client.call("data_read", { dataFile, cursor, limit: 6000 })).channels[0].values,
      );

    const device = `rigol-ds:conn=tcp-raw/127.0.0.1/${rigol.port}`;
    const args = [
      "--dont-scan",
      "--driver",
      device,
      "--channels",
      "CH2",
      "--frames",
      "1",
      "--output-format",
      "csv",
    ];
    const { stdout } = await new Process("sigrok-cli", args).finish();
    const theirs = stdout
      .split("\n")
      .filter((line) => /^-?\d/.test(line))
      .map(Number);
    // It reads the screen, which has every tenth sample of the memory.
    expect(theirs).toEqual(
      ours.filter((_, at) => at % 10 === 0).map((volts) => expect.closeTo(volts, 5)),
    );
    expect(Math.max(...theirs)).toBeCloseTo(1.9, 1);
  });

  test("lxi-tools sees our settings, and we see its", async () => {
    await client.call("device_configure", { channels: [{ channel: 1, offsetV: 1.5 }] });
    expect(await lxi(rigol.port, ":CHANnel1:OFFSet?")).toBe("-1.500000e+00");
    await lxi(rigol.port, ":TIMebase:SCALe 0.002;*OPC?");
    expect((await client.call("device_status", {})).settings.secondsPerDiv).toBe(0.002);
  });

  test.each([
    ["siglent", "SDS2104X Plus"],
    ["siglent-legacy", "SDS1204X-E"],
    ["keysight", "DSO-X 3024T"],
    ["tektronix", "MSO54"],
  ])("lxi-tools talks to the %s simulator", async (dialect, model) => {
    const { process, port } = await simulate(dialect);
    try {
      expect(await lxi(port, "*IDN?")).toContain(`,${model},SIMULATED,`);
    } finally {
      expect(await process.stop()).toBe(0);
    }
  });
});
