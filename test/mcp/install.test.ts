import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { parse } from "jsonc-parser";
import * as toml from "smol-toml";
import { builtFile, packageRoot } from "../../protocols/runtime/installation.js";
import { MiB } from "../../protocols/limits.js";
import { cleanEnv, Process, runCli } from "../rigs/cli.js";
import { describeWith } from "../rigs/needs.js";
import { namespaces } from "../rigs/network.js";
import { mountSmallDisk } from "../rigs/small-disk.js";
import { TempFolder } from "../rigs/temp.js";

let project: TempFolder;
let home: TempFolder;
beforeEach(() => ([project, home] = [new TempFolder(), new TempFolder()]));
afterEach(() => [project, home].forEach((folder) => folder.remove()));

const UNSET = { XDG_CONFIG_HOME: undefined, CLAUDE_CONFIG_DIR: undefined, CODEX_HOME: undefined };
const place = (env = {}) => ({
  cwd: project.path,
  env: cleanEnv({ HOME: home.path, ...UNSET, ...env }),
});
const install = (...args: string[]) => runCli(["install", ...args], place());
const read = (path: string) => readFileSync(path, "utf8");

test.each([
  ["claude-code", ".mcp.json", "mcpServers", "CLAUDE.md"],
  ["cursor", ".cursor/mcp.json", "mcpServers", "AGENTS.md"],
  ["vscode", ".vscode/mcp.json", "servers", ".github/copilot-instructions.md"],
  ["gemini", ".gemini/settings.json", "mcpServers", "GEMINI.md"],
])(
  "%s: installing twice is undone without trace by one removal",
  async (agent, file, key, guide) => {
    const before = `{\r\n\t// mine\r\n\t"${key}": {\r\n\t\t"other": {\r\n\t\t\t"command": "x"\r\n\t\t}\r\n\t},\r\n\t"theme": "тёмная"\r\n}\r\n`;
    const files = [project.write(file, before), project.write(guide, "# Ours\n")];

    expect((await install(agent, "--guide")).code).toBe(0);
    const [settings, notes] = files.map(read);
    expect(settings).toContain("// mine");
    expect(parse(settings)).toMatchObject({
      theme: "тёмная",
      [key]: { other: { command: "x" }, scopebus: { command: process.execPath } },
    });
    expect(notes).toMatch(/^# Ours\n\n[^]*debug_launch/);

    expect((await install(agent, "--guide")).stdout).toContain("already");
    expect(files.map(read)).toEqual([settings, notes]);

    await install(agent, "--remove");
    expect(files.map(read)).toEqual([before, "# Ours\n"]);
  },
);

test("what is written starts a server, with no PATH", async () => {
  await install("claude", "--toolsets", "dialogs");
  const { command, args } = parse(read(project.at(".mcp.json"))).mcpServers.scopebus;
  const env = { PATH: "", SCOPEBUS_HOME: home.path, SCOPEBUS_URL: "nats://127.0.0.1:1" };
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env }));
  const { tools } = await client.listTools().finally(() => client.close());
  expect(tools).toHaveLength(4);
  expect(existsSync(project.at("CLAUDE.md"))).toBe(false);
});

test("--user keeps a link, its mode, its byte order mark and the entry's own variables", async () => {
  const old = { mcpServers: { scopebus: { command: "old", env: { SCOPEBUS_CLIENT: "me" } } } };
  const real = home.write("dotfiles/claude.json", `\ufeff${JSON.stringify(old)}`);
  chmodSync(real, 0o600);
  symlinkSync(real, home.at(".claude.json"));
  await install("claude-code", "--user");

  expect(lstatSync(home.at(".claude.json")).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o600);
  expect(read(real)[0]).toBe("\ufeff");
  expect(JSON.parse(read(real).slice(1)).mcpServers.scopebus).toMatchObject({
    command: process.execPath,
    env: { SCOPEBUS_CLIENT: "me" },
  });
});

test.each(['{ "mcpServers": {', "[]", '{ "mcpServers": 3 }'])(
  "%s is left as it is",
  async (text) => {
    const file = project.write(".mcp.json", text);
    expect(await install("claude")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/BAD_FILE/),
    });
    expect(read(file)).toBe(text);
  },
);

describe("codex", () => {
  const FILE = ".codex/config.toml";
  const OTHER = '# mine\r\n[mcp_servers.other]\r\ncommand = "x" # тёмная\r\n';

  test("installing twice is undone without trace by one removal", async () => {
    const before = `model = "m"\r\n\r\n${OTHER}`;
    const file = project.write(FILE, before);
    await runCli(["install", "codex"], place({ SCOPEBUS_HOME: home.at('a "b" \\c') }));
    expect(toml.parse(read(file)).mcp_servers).toMatchObject({
      other: { command: "x" },
      scopebus: { command: process.execPath, env: { SCOPEBUS_HOME: home.at('a "b" \\c') } },
    });
    expect((await install("codex")).stdout).toContain("already");
    await install("codex", "--remove");
    expect(read(file)).toBe(before);
  });

  test("an entry's own keys and the next table's comment are kept", async () => {
    const old = '[mcp_servers."scopebus"]\r\ncommand = "old"\r\ntool_timeout_sec = 90\r\n';
    const file = project.write(FILE, old + OTHER);
    await install("codex");
    expect(read(file)).toContain(OTHER);
    expect(toml.parse(read(file)).mcp_servers).toMatchObject({
      scopebus: { command: process.execPath, tool_timeout_sec: 90 },
    });
  });

  test.each([
    "[mcp_servers",
    'mcp_servers = { other = { command = "x" } }',
    '[mcp_servers]\nscopebus = { command = "old" }',
    'notes = """\n[mcp_servers.scopebus]\n[and more]\n"""',
  ])("%j is left as it is", async (text) => {
    const file = project.write(FILE, text);
    expect((await install("codex")).stderr).toContain("BAD_FILE");
    expect(read(file)).toBe(text);
  });
});

test.each([
  ["claude-code", "CLAUDE_CONFIG_DIR", [".claude.json", "CLAUDE.md"]],
  ["codex", "CODEX_HOME", ["AGENTS.md", "config.toml"]],
])("%s: a user's files go where %s says", async (agent, variable, files) => {
  await runCli(["install", agent, "--user", "--guide"], place({ [variable]: "moved" }));
  expect(readdirSync(project.at("moved")).sort()).toEqual(files);
  expect(readdirSync(home.path)).toEqual([]);
});

const makers = (path: string) => join(packageRoot, ".cache/agents/node_modules", path);
const commandLines = {
  what: "the agents' own command lines",
  present: existsSync(makers("../installed")),
  install: "sh .ci/setup/agents.sh",
};

describeWith([commandLines, ...namespaces], "the agent's own command line", () => {
  test.each([
    [
      "claude-code",
      `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
      /scopebus: .*Connected/,
    ],
    ["codex", ".bin/codex", /scopebus .*main\.js mcp .*enabled/],
    ["gemini-cli", ".bin/gemini", /scopebus: .*Connected/],
  ])("of %s lists the entry", async (agent, program, listed) => {
    // Nothing else of this machine's environment, and no network. The server starts no stack.
    const env = {
      PATH: process.env.PATH,
      HOME: home.path,
      CLAUDE_CONFIG_DIR: home.at("claude"),
      CODEX_HOME: home.at("codex"),
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      SCOPEBUS_URL: "nats://127.0.0.1:1",
    };
    await runCli(["install", agent, "--user"], { cwd: project.path, env });
    const offline = ["--map-root-user", "--net", makers(program), "mcp", "list"];
    const run = await new Process("unshare", offline, { cwd: home.path, env }).finish();
    expect(run.stdout + run.stderr).toMatch(listed);
  });
});

test("a wrong name, or removing what is not there, writes nothing", async () => {
  expect((await install("emacs")).stderr).toContain("claude-code, cursor, vscode, gemini-cli");
  expect((await install("claude", "--toolsets", "dbg")).code).toBe(1);
  expect((await install("claude", "--remove")).code).toBe(0);
  expect(existsSync(project.at(".mcp.json"))).toBe(false);
});

describeWith(namespaces, "on a full disk", () => {
  test("install fails clearly without leaving part of a file", async () => {
    const disk = await mountSmallDisk(1 * MiB);
    try {
      disk.fillLeaving(0);
      const env = { ...place().env, HOME: disk.path };
      const { code, stderr } = await runCli(["install", "claude", "--user"], { ...place(), env });
      expect([code, stderr]).toEqual([1, expect.stringContaining("no space left")]);
      expect(readdirSync(disk.path)).toEqual(["filler"]);
    } finally {
      await disk.unmount();
    }
  });
});

test("agentSetups tells which agents have it, with settings to copy", async () => {
  await install("cursor");
  await install("gemini-cli", "--user");
  await install("codex");
  const code = `import(${JSON.stringify(builtFile("services/client/agent-settings.js"))})
    .then((m) => m.agentSetups("https://lab.test/mcp")).then((all) => console.log(JSON.stringify(all)))`;
  const { stdout } = await new Process(process.execPath, ["-e", code], place()).finish();
  const setups = JSON.parse(stdout);

  expect(setups.map(({ installed }) => installed)).toEqual([false, true, false, true, true]);
  expect(JSON.parse(setups[1].stdioSettings)).toEqual(parse(read(project.at(".cursor/mcp.json"))));
  expect(setups[4].stdioSettings).toBe(read(project.at(".codex/config.toml")));
  expect(JSON.parse(setups[3].httpSettings).mcpServers.scopebus.httpUrl).toBe(
    "https://lab.test/mcp",
  );
});
