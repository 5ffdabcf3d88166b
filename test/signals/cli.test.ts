import { readFileSync } from "node:fs";
import { PNG } from "pngjs";
import { runCli } from "../rigs/cli.js";
import { TempFolder } from "../rigs/temp.js";

const temp = new TempFolder();
afterAll(() => temp.remove());
const run = (...args: string[]) => runCli(args, { cwd: temp.path });

temp.write("pico.csv", "Zeit;Kanal A\n(ms);(mV)\n\n0,0;100,5\n0,5;-200,0\n1,0;300,0\n");
temp.write("bare.txt", "1.5\n2.5\n0.5\n");

test("measure prints a table", async () => {
  const { stdout } = await run("measure", "pico.csv");
  expect(stdout).toMatch(/^3 samples, 500 µs apart/);
  expect(stdout).toMatch(/min +-200 mV\n[^]*frequency +\[1]\n[^]*\[1] less than one whole cycle/);
});

test("measure --json prints JSON", async () => {
  const json = JSON.parse(
    (await run("measure", "pico.csv", "--json", "--from-s", "0.0005")).stdout,
  );
  expect(json).toMatchObject({ sampleCount: 2, channels: [{ name: "Kanal A", mean: 0.05 }] });
});

test("an ambiguous file is told the flag that settles it", async () => {
  expect(await run("measure", "bare.txt")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/line 1:[^]*--sample-interval-s/),
  });
  expect((await run("csv", "bare.txt", "--sample-interval-s", "1e-3")).stdout).toBe(
    "Time (s),CH1 (V)\n0,1.5\n0.001,2.5\n0.002,0.5\n",
  );
});

test("plot writes a PNG named after the waveform", async () => {
  expect((await run("plot", "pico.csv")).stdout).toBe("pico.png\n");
  expect(PNG.sync.read(readFileSync(temp.at("pico.png"))).width).toBe(1000);
});

test("an export never overwrites its own source", async () => {
  expect(await run("csv", "pico.csv", "-o", "./pico.csv")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("the waveform itself"),
  });
  expect(readFileSync(temp.at("pico.csv"), "utf8")).toContain("Zeit");
});
