import { readFileSync } from "node:fs";
import { PNG } from "pngjs";
import { ERROR_COLOUR } from "../../../services/signals/plot/canvas.js";
import { startMcp, type Mcp } from "../../rigs/mcp.js";
import { startStack, type Stack } from "../../rigs/stack.js";
import { expectTraffic, sampled, sessionFile } from "./record.js";
import { traffic } from "./traffic.js";

const how = { samples: 5 };
const bus = traffic.i2c({ seed: 5, frames: 250, faulty: 0.1 });
const refused = bus.frames.filter(({ error }) => error);
const i2c = { dataFile: "bus.sr", protocol: "i2c" };

let stack: Stack;
let mcp: Mcp;
beforeAll(async () => {
  stack = await startStack();
  stack.temp.write("bus.sr", sessionFile(bus, sampled(bus, how)));
  mcp = await startMcp(stack);
});
afterAll(async () => {
  await mcp.close();
  await stack.stop();
});

function hasErrorColour(png: Buffer) {
  return PNG.sync.read(png).data.includes(Buffer.from(`${ERROR_COLOUR.slice(1)}ff`, "hex"));
}

test("an agent pages through every frame", async () => {
  const frames = [];
  for (let page: any = { hasMore: true, nextCursor: 0 }; page.hasMore;) {
    page = await mcp.call("data_decode", { ...i2c, cursor: page.nextCursor });
    expect(page).toMatchObject({ total: 250, options: { scl: "scl", sda: "sda" } });
    frames.push(...page.frames);
  }
  expectTraffic(frames, bus, how);
});

test("an agent filters by error, and gets a summary of just those frames", async () => {
  const { frames, summary } = await mcp.call("data_decode", { ...i2c, filter: { error: true } });
  expect(frames.map(({ address }) => address)).toEqual(refused.map(({ address }) => address));
  expect(summary).toMatchObject({
    frames: refused.length,
    errors: { nack: refused.length },
    firstErrorS: frames[0].timeS,
    clockHz: 500_000,
  });
});

test("a plot shows a frame with an error in red, and only such a frame", async () => {
  const { frames } = await mcp.call("data_decode", i2c);
  const isRed = async (error?: string) => {
    const at = frames.findIndex((frame) => frame.error === error);
    const span = { fromS: frames[at].timeS + 1e-6, toS: frames[at].timeS + 15e-6 };
    const { content } = await mcp.raw("data_plot", { ...i2c, ...span });
    return hasErrorColour(Buffer.from(content[1].data, "base64"));
  };
  expect([await isRed("nack"), await isRed()]).toEqual([true, false]);
});

test("the shell prints a line for each frame that passes its filter", async () => {
  const { address } = refused[0];
  const hex = `0x${address.toString(16).toUpperCase().padStart(2, "0")}`;
  const flags = `--protocol i2c --options scl=scl sda=sda --address ${hex} --error`;
  const { stdout, stderr } = await stack.run(["decode", "bus.sr", ...flags.split(" ")]);
  expect(stdout.trim().split("\n")).toEqual(
    refused
      .filter((frame) => frame.address === address)
      .map(() => expect.stringMatching(`^0\\.\\d{9}  address=${hex} .*N.* error=nack$`)),
  );
  expect(stderr).toMatch(/nack errors?\. Options: scl=scl sda=sda\n/);
});

test("the shell plots frames", async () => {
  await stack.run(["plot", "bus.sr", "--protocol", "i2c"]);
  expect(hasErrorColour(readFileSync(stack.temp.at("bus.png")))).toBe(true);
});
