import { existsSync, readFileSync } from "node:fs";
import { parse } from "jsonc-parser";
import { planLaunchFile } from "../../services/dap/launch-config/index.js";
import { runCli } from "../rigs/cli.js";
import { TempFolder } from "../rigs/temp.js";

const LAUNCH = ".vscode/launch.json";
let folder: TempFolder;
beforeEach(() => (folder = new TempFolder()));
afterEach(() => folder.remove());

function planned(files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) folder.write(name, text);
  return planLaunchFile(folder.path);
}

const launches = (files) =>
  parse(planned(files).text.replaceAll("${workspaceFolder}", "~"))
    .configurations.filter(({ request }) => request === "launch")
    .map(({ name, type, request, ...rest }) => rest);

describe("what a workspace holds", () => {
  test("a script, with the waveform that is named like it", () => {
    const files = { "idle.ajs": "", "panel.apn": "", "data/idle.csv": "", "data/other.csv": "" };
    expect(launches(files)).toEqual([
      { program: "~/idle.ajs", dataFile: "~/data/idle.csv" },
      { program: "~/panel.apn" },
    ]);
  });

  test.each([
    ["tsc", ["../src/util.ts", "../src/misfire.ts"]],
    [
      "webpack",
      [
        "webpack://x/./src/misfire.ts",
        "webpack://x/./src/util.ts",
        "webpack://x/webpack/bootstrap",
      ],
    ],
  ])("a script built by %s is launched as its .ts", (_, sources) => {
    const files = {
      "dist/misfire.ajs": "",
      "dist/misfire.ajs.map": JSON.stringify({ sources }),
      "src/misfire.ts": "",
      "src/util.ts": "",
    };
    expect(launches(files)).toEqual([
      { program: "~/src/misfire.ts", generated: "~/dist/misfire.ajs" },
    ]);
  });

  test("Node, Python, Go and Rust projects are found without their dependencies", () => {
    const files = {
      "web/package.json":
        '{ "main": "missing.js", "scripts": { "start": "node --watch app/server.js" } }',
      "web/app/server.js": "",
      "web/node_modules/x/package.json": "{}",
      "web/node_modules/x/index.js": "",
      "tool/main.py": "",
      ".venv/lib/main.py": "",
      "go.mod": "module x",
      "cmd/serve/main.go": "",
      "Cargo.toml": '[workspace]\nmembers = ["probe"]',
      "probe/Cargo.toml": '[package]\nname = "probe-cli"\n[lib]\nname = "other"',
      "probe/src/main.rs": "",
    };
    expect(launches(files)).toEqual([
      { program: "~/web/app/server.js", engine: "js-debug" },
      { program: "~/tool/main.py", engine: "debugpy" },
      { program: "~/cmd/serve/main.go", engine: "delve" },
      { program: "~/target/debug/probe-cli", engine: "lldb-dap" },
    ]);
  });

  test("Python with no entry point debugs the open file", () => {
    expect(launches({ "fft.py": "" })).toEqual([{ program: "${file}", engine: "debugpy" }]);
  });

  test("the published debug ports of a compose file", () => {
    const compose = `
      services:
        api: { ports: ["8000:8000", "127.0.0.1:\${DEBUG_PORT:-15678}:5678"] }
        web: { ports: [{ target: 9229, published: "9230" }] }
        worker: { ports: ["2345:2345/tcp", 5678] }
        db:
    `;
    const host = "127.0.0.1";
    expect(
      launches({ "compose.yaml": compose }).map((c) => [c.engine, c.adapterArguments]),
    ).toEqual([
      ["debugpy", { request: "attach", connect: { host, port: 15678 } }],
      ["js-debug", { request: "attach", address: host, port: 9230 }],
      ["delve", { request: "attach", mode: "remote", host, port: 2345 }],
    ]);
  });

  test("malformed files suggest nothing", () => {
    const files = { "package.json": "{", "compose.yml": "a: [", "a.ajs": "", "a.ajs.map": "null" };
    expect(launches(files)).toEqual([{ program: "~/a.ajs" }]);
  });
});

describe("an existing launch.json", () => {
  const mine = [
    "\uFEFF{",
    "\t// Kept by hand.",
    '\t"configurations": [',
    '\t\t{ "name": "mine", /* why */ "type": "node" }, // about mine',
    '\t\t{ "name": "renamed", "type": "scopebus", "request": "launch", "program": "${workspaceFolder}/a.ajs" }, // about renamed',
    "\t\t// the end",
    "\t],",
    "}",
  ].join("\r\n");

  test("keeps its existing text byte for byte", () => {
    const { text, added } = planned({ [LAUNCH]: mine, "a.ajs": "", "b.ajs": "" });
    expect(added).toEqual([
      "scopebus: b.ajs",
      "scopebus: join a session",
      "scopebus: replay a session",
    ]);
    const had = mine.split("\r\n");
    expect(text.split("\r\n").filter((line) => had.includes(line))).toEqual(had);
    expect(text).toContain('\r\n\t\t\t"name": "scopebus: b.ajs",\r\n');
    expect(planned({ [LAUNCH]: text })).toMatchObject({ text, added: [] });
  });

  test.each([
    "",
    "{}",
    '{ "version": "0.2.0" } // note',
    '{ "configurations": [/* note */] }',
    '{ "configurations": [{ "name": "x" } // note\n] }',
    '{ "configurations": [{ "name": "x" }], "compounds": [] }',
  ])("%j is completed", (before) => {
    const { text } = planned({ [LAUNCH]: before });
    const errors = [];
    expect(parse(text, errors).configurations.at(-1).name).toBe("scopebus: replay a session");
    expect(errors).toEqual([]);
    expect(text.includes("note")).toBe(before.includes("note"));
  });
});

describe("scopebus launch-config", () => {
  const run = (...args) => runCli(["launch-config", ...args], { cwd: folder.path });

  test("adds its entries only once", async () => {
    folder.write("a.ajs", "");
    const printed = await run("--print");
    expect(existsSync(folder.at(LAUNCH))).toBe(false);
    expect((await run()).stdout).toContain("scopebus: a.ajs");
    expect(readFileSync(folder.at(LAUNCH), "utf8")).toBe(printed.stdout);
    expect((await run()).stdout).toContain("is up to date");
  });

  test("refuses to change a broken file, naming the line at fault", async () => {
    const broken = '{\n"configurations": [ oops ]\n}';
    folder.write(LAUNCH, broken);
    expect(await run()).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/line 2.*BAD_FILE/),
    });
    expect(readFileSync(folder.at(LAUNCH), "utf8")).toBe(broken);
  });
});
