// A deep capture over each transport, beside pyvisa-py's bare read of the same simulator.
import { simulate } from "../instruments/bench.js";
import { pyvisaRead } from "../instruments/pyvisa.js";
import { Process } from "../rigs/cli.js";
import { startStack } from "../rigs/stack.js";
import { p50, round, timeMs, type Benchmark } from "./harness.js";

const POINTS = 24_000_000;
const TURNS = 5;

const resources = {
  tcp: (port: number) => `TCPIP::127.0.0.1::${port}::SOCKET`,
  vxi11: (port: number) => `TCPIP::127.0.0.1,${port}::INSTR`,
};

async function pyvisaMs(resource: string) {
  const [python, ...args] = pyvisaRead(resource, POINTS);
  const { code, stdout, stderr } = await new Process(python, args).finish();
  if (code !== 0) throw new Error(`pyvisa-py failed: ${stderr.trim().split("\n").at(-1)}`);
  const { ms, count } = JSON.parse(stdout);
  if (count !== POINTS) throw new Error("pyvisa-py lost samples.");
  return ms;
}

async function compare(transport: keyof typeof resources) {
  const simulator = await simulate("rigol", undefined, transport);
  const resource = resources[transport](simulator.port);
  const stack = await startStack({ config: { instruments: { scope: { address: resource } } } });
  try {
    const client = await stack.connect();
    const [ours, theirs] = [[], []];
    for (let turn = 0; turn < TURNS; turn++) {
      // Each turn's record differs, so that the store cannot have it already.
      const trigger = { channel: 2, levelV: turn / 10 };
      await client.call("device_configure", { depth: POINTS, trigger });
      await client.call("device_acquisition", { action: "run" });
      await client.call("device_acquisition", { action: "stop" });
      ours.push(
        await timeMs(async () => {
          const capture = await client.call("device_capture", { channels: [2], mode: "current" });
          if (capture.sampleCount !== POINTS) throw new Error("The capture lost samples.");
        }),
      );
      theirs.push(await pyvisaMs(resource));
    }
    return [p50(ours), p50(theirs)];
  } finally {
    await stack.stop();
    await simulator.process.stop();
  }
}

const benchmark: Benchmark = async (report) => {
  for (const transport of ["tcp", "vxi11"] as const) {
    const [oursMs, theirsMs] = await compare(transport);
    report({
      work: `Capture 24 million points over ${transport}, check and store them`,
      measured: `${round(oursMs)} ms; pyvisa-py's bare read ${round(theirsMs)} ms (${round(oursMs / theirsMs)}x)`,
      target: "within 1.5x",
      met: oursMs <= 1.5 * theirsMs,
    });
  }
};

export default benchmark;
