import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { Process } from "../rigs/cli.js";
import { TempFolder } from "../rigs/temp.js";

const project = new TempFolder();
const read = (name: string) => readFileSync(project.at(name), "utf8");
afterAll(() => project.remove());

test("copied into a CommonJS project, an example builds by its README's command", async () => {
  project.write("package.json", '{ "type": "commonjs" }');
  cpSync(join(packageRoot, "examples"), project.at("examples"), { recursive: true });
  mkdirSync(project.at("node_modules"));
  symlinkSync(join(packageRoot, "node_modules/@swc"), project.at("node_modules/@swc"));
  project.write("examples/crankshaft/src/misfire.ts", "const mended: number = 1;");

  const [, script] = /node -e '([^']+)'/.exec(read("examples/README.md"));
  const built = new Process(process.execPath, ["-e", script], { cwd: project.at("examples") });
  expect(await built.finish()).toMatchObject({ code: 0, stderr: "" });
  expect(read("examples/crankshaft/dist/misfire.ajs")).toContain("var mended = 1;");
});
