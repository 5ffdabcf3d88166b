import { readFileSync } from "node:fs";
import { join } from "node:path";
import { errorCodes } from "../../protocols/errors.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { operations } from "../../protocols/operations/index.js";
import { Process } from "../rigs/cli.js";
import { TempFolder } from "../rigs/temp.js";

const temp = new TempFolder();
const script = join(packageRoot, "scripts/generate-docs.js");
const generate = (...args: string[]) =>
  new Process(process.execPath, [script, "--folder", temp.path, ...args]).finish();
const read = (name: string) => readFileSync(temp.at(name), "utf8");

beforeAll(() => generate());
afterAll(() => temp.remove());

test("the reference has every operation", () => {
  const reference = read("reference.md");
  for (const { name, summary } of operations)
    expect(reference).toContain(`### ${name}\n\n${summary}`);
});

test("the troubleshooting page has every error code", () => {
  for (const [code, meaning] of Object.entries(errorCodes))
    expect(read("troubleshooting.md")).toContain(`## ${code}\n\n${meaning}`);
});

test("the reference of commands has the flags of subcommands", () => {
  expect(read("commands.md")).toMatch(/## scopebus user add\n[^#]*`--expires /);
});

test("the page of limits gives each value in its natural unit", () => {
  expect(read("limits.md")).toContain("| A waveform or a recording file | 2 GiB |");
  expect(read("limits.md")).toContain("| A launch, including its files | 2 min |");
});

test("the diagrams follow the charts' transitions", () => {
  expect(read("charts.md")).toMatch(/running --> \w*paused: stopped/);
  expect(read("charts.md")).toContain("free --> held: lease.granted");
});

test("--check tells a stale page from a current one without mending it", async () => {
  expect((await generate("--check")).code).toBe(0);
  temp.write("charts.md", "old");
  expect(await generate("--check")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("charts.md"),
  });
  expect(read("charts.md")).toBe("old");
});
