import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { readWaveform } from "../../../services/signals/index.js";
import { describeWith, program } from "../../rigs/needs.js";
import { TempFolder } from "../../rigs/temp.js";
import { decode, sampled, sessionFile } from "./record.js";
import { sigrok, sigrokArgs, sigrokLines } from "./sigrok.js";
import { protocols, traffic } from "./traffic.js";

describeWith([program("sigrok-cli", "apt install sigrok-cli")], "beside sigrok-cli", () => {
  const temp = new TempFolder();
  afterAll(() => temp.remove());

  test.each(protocols)("%s gives the same frames from the same file", async (protocol) => {
    // sigrok's decoders of CAN and LIN lose their place after some errors.
    const faulty = protocol === "can" || protocol === "lin" ? 0 : 0.1;
    const bus = traffic[protocol]({ seed: 3, frames: 100, faulty, plain: true });
    const path = temp.write(
      "bus.sr",
      sessionFile(bus, sampled(bus, { samples: 12, jitter: 0.08 })),
    );
    const { frames, options } = await decode(await readWaveform(path), protocol);
    const { stdout } = await promisify(execFile)("sigrok-cli", sigrokArgs(protocol, path, options));

    expect(frames).toHaveLength(bus.frames.length);
    expect(frames.flatMap(sigrok[protocol].lines)).toEqual(sigrokLines(protocol, stdout));
  });
});
