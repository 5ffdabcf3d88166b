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

test("the reference has every operation and every error code", () => {
  const reference = read("reference.md");
  for (const { name, summary } of operations)
    expect(reference).toContain(`### ${name}\n\n${summary}`);
  for (const [code, meaning] of Object.entries(errorCodes))
    expect(reference).toContain(`\`${code}\` | ${meaning}`);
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
