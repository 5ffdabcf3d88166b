// We wrote both the drivers and the simulator, so a mistake could be in both. Others' clients cannot share it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { builtFile, packageRoot } from "../../protocols/runtime/installation.js";
import { Process } from "../rigs/cli.js";
import { describeWith, program } from "../rigs/needs.js";
import { namespaces, Network, type Machine } from "../rigs/network.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { simulate } from "./bench.js";
import { pyvisa, pyvisaRead } from "./pyvisa.js";

const tools = [
  program("sigrok-cli", "apt install sigrok-cli"),
  program("lxi", "apt install lxi-tools"),
];

const sigrokRead = (connection: string) => [
  ...["--dont-scan", "--driver", `rigol-ds:conn=${connection}`],
  ...["--channels", "CH2", "--frames", "1", "--output-format", "csv"],
];
const numbersIn = (csv: string) =>
  csv
    .split("\n")
    .filter((line) => /^-?\d/.test(line))
    .map(Number);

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

    const { stdout } = await new Process(
      "sigrok-cli",
      sigrokRead(`tcp-raw/127.0.0.1/${rigol.port}`),
    ).finish();
    const theirs = numbersIn(stdout);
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

const sigrokLibrary = join(packageRoot, ".cache/sigrok-vxi");
const sigrokWithVxi = {
  what: "a libsigrok that has VXI-11",
  present: existsSync(join(sigrokLibrary, "libsigrok.so.4")),
  install: "sh .ci/setup/sigrok.sh",
};

// These clients look for the portmapper on port 111, so they get a network of their own.
describeWith([...tools, ...namespaces, pyvisa, sigrokWithVxi], "the same over VXI-11", () => {
  const POINTS = 1_200_000;
  let network: Network;
  let machine: Machine;
  async function output(command: string[], env = {}) {
    const { code, stdout, stderr } = await machine.spawn(command, env).finish();
    if (code !== 0) throw new Error(stdout + stderr);
    return stdout.trim();
  }
  const lxi = (...args: string[]) =>
    output(["lxi", ...args, "--address", "127.0.0.1", "--timeout", "30"]);

  /** The record is 6 ms of channel 2's sine, with the trigger in its middle. */
  function expectSine(volts: number[], points: number) {
    const angle = (at: number) => 2 * Math.PI * (6 * (at / points) - 3);
    const errors = volts.map(
      (value, at) => value - 2 * Math.sin(angle(at)) - 0.1 * Math.sin(3 * angle(at)),
    );
    expect(errors.length).toBeGreaterThan(1000);
    expect(Math.max(...errors.map(Math.abs))).toBeLessThan(0.021);
  }

  beforeAll(async () => {
    network = new Network();
    machine = await network.add(["scope"], []);
    await machine.scopebus(["simulate-scope", "--transport", "vxi11"]).waitFor(/Listening on/);
    await lxi("scpi", `:ACQ:MDEP ${POINTS};:TRIG:EDGE:SOUR CHAN2;LEV 0;:STOP;*OPC?`);
  });
  afterAll(() => network?.stop());

  test("lxi-tools reads what it has set", async () => {
    expect(await lxi("scpi", ":ACQ:MDEP?")).toBe(String(POINTS));
  });

  test("pyvisa-py reads the whole memory", async () => {
    const { count, volts } = JSON.parse(
      await output(pyvisaRead("TCPIP::127.0.0.1::INSTR", POINTS)),
    );
    expect(count).toBe(POINTS);
    expectSine(volts, POINTS);
  });

  test("sigrok reads the screen", async () => {
    const command = ["sigrok-cli", ...sigrokRead("vxi/127.0.0.1")];
    expectSine(numbersIn(await output(command, { LD_LIBRARY_PATH: sigrokLibrary })), 1200);
  });

  test("our own client finds it by an address with no port", async () => {
    const script = `
      const { ScpiClient } = await import(process.argv[1]);
      const scpi = new ScpiClient("vxi11://127.0.0.1", 30_000);
      console.log(await scpi.query("*IDN?").finally(() => scpi.close()));`;
    const client = builtFile("native-worker/instruments/scpi/client.js");
    expect(await output([process.execPath, "--input-type=module", "-e", script, client])).toContain(
      "DS1104Z",
    );
  });
});
