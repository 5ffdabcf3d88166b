// What is known of particular adapters. Everything else in this engine is plain DAP.
import { existsSync, readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { EngineLaunch } from "../engine.js";

export interface Preset {
  adapterId: string;
  /** Tells this adapter by its command line. */
  recognise?: RegExp;
  /** The command to use if the configuration gives none. */
  command?: () => string[];
  /** Added to a command that has no `${port}`, for an adapter that speaks only TCP. */
  listen?: string[];
  /** Defaults of `launch` and of `attach`. */
  arguments?: Record<string, unknown>;
  /** Defaults of `launch` alone. */
  launchArguments?: (launch: EngineLaunch) => Record<string, unknown>;
  uploads?: boolean;
  exclusive?: boolean;
  /** The adapter's program does not read SCOPEBUS_DATA_FILE, and we do not know which argument it reads. */
  needsDataFileArgument?: boolean;
  /** The adapter reads source maps itself, and is given the source that the user launched. */
  mapsSources?: boolean;
  /** The adapter's own entry stop is in the loader, so we run on to this function. */
  mainFunction?: string;
  /** The adapter's `repl` takes the debugger's commands, not the program's expressions. */
  replTakesCommands?: boolean;
  /** The adapter takes a hit condition for a number of hits to skip, or loses a step to one. We count. */
  miscountsHits?: boolean;
  /** The adapter may run the program at `launch`, so it is given its breakpoints first. */
  runsAtLaunch?: boolean;
  /** The adapter sends no `exited`, but prints the exit code in this line. Without the line, it is 0. */
  exitLine?: RegExp;
  /** The adapter gives the exit code 0 for a program that a signal killed. */
  hidesKill?: boolean;
  /** Evaluated in the program before it starts. It may fail. */
  prelude?: string;
  /** The part of an `attach` with the host and port of a program that has its adapter inside. */
  listener?: (configuration: Record<string, unknown>) => unknown;
  /** The adapter announces a child session with this event, as well as with `startDebugging`. */
  childEvent?: string;
}

/** Debian and LLVM's own packages name it by version, as lldb-dap-19. */
function findLldbDap(): string {
  const names = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => listed(folder))
    .filter((name) => /^lldb-dap(-\d+)?$/.test(name))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  return names.includes("lldb-dap") ? "lldb-dap" : (names.at(-1) ?? "lldb-dap");
}

function listed(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Looks in the worker's folder or npm's global one, by itself or under the vendor's MCP server. */
function findIscope(): string {
  const server = "node_modules/@i-scope/dap-adapter/dist/src/server.js";
  const node = dirname(process.execPath);
  const { APPDATA } = process.env;
  const prefixes = [process.cwd(), ...(APPDATA ? [join(APPDATA, "npm")] : []), node];
  const places = [...prefixes, join(node, "../lib")].flatMap((prefix) => [
    join(prefix, server),
    join(prefix, "node_modules/@i-scope/mcp-server", server),
  ]);
  return places.find((place) => existsSync(place)) ?? join(process.cwd(), server);
}

const presets = {
  iscope: {
    adapterId: "iscope",
    recognise: /@i-scope[\\/]dap-adapter/,
    command: () => [process.execPath, findIscope()],
    uploads: true,
    exclusive: true,
    needsDataFileArgument: true,
    mapsSources: true,
  },
  debugpy: {
    adapterId: "debugpy",
    recognise: /debugpy[.\\/-]adapter/,
    command: () => [process.platform === "win32" ? "python" : "python3", "-m", "debugpy.adapter"],
    arguments: { variablePresentation: { special: "hide", protected: "inline" } },
    launchArguments: () => ({ console: "internalConsole" }),
    // Inside the program, debugpy writes each header and body apart to a socket with Nagle's
    // algorithm on, so that every answer waits 40 ms for a delayed ACK. This sets TCP_NODELAY.
    prelude: "__import__('pydevd').get_global_debugger().writer.sock.setsockopt(6, 1, 1)",
    listener: ({ connect }) => connect,
    childEvent: "debugpyAttach",
  },
  "lldb-dap": {
    adapterId: "lldb-dap",
    recognise: /lldb-(dap|vscode)/,
    command: () => [findLldbDap()],
    // Containers forbid the system call that turns address randomisation off.
    launchArguments: () => ({ disableASLR: false }),
    mainFunction: "main",
    replTakesCommands: true,
    miscountsHits: true,
  },
  gdb: {
    adapterId: "gdb",
    recognise: /gdb(-multiarch|\.exe)? .*dap/,
    command: () => ["gdb", "-q", "-nx", "-i", "dap"],
    launchArguments: ({ stopOnEntry }) => ({
      stopOnEntry: false,
      stopAtBeginningOfMainSubprogram: stopOnEntry,
    }),
    runsAtLaunch: true,
    hidesKill: true,
    replTakesCommands: true,
    miscountsHits: true,
  },
  "js-debug": {
    adapterId: "pwa-node",
    recognise: /(dap|vs)DebugServer|js-debug-adapter/,
    listen: ["${port}", "127.0.0.1"],
    arguments: { type: "pwa-node", skipFiles: ["<node_internals>/**"] },
    launchArguments: () => ({ outputCapture: "std" }),
    exitLine: /^Process exited with code (\d+)\s*$/,
    miscountsHits: true,
    mapsSources: true,
  },
  delve: {
    adapterId: "go",
    recognise: /dlv(\.exe)? dap/,
    command: () => ["dlv", "dap"],
    listen: ["--listen", "127.0.0.1:${port}"],
    launchArguments: ({ program }) => ({
      mode: program.endsWith(".go") ? "debug" : "exec",
      outputMode: "remote",
    }),
    mainFunction: "main.main",
    exitLine: /^Process \d+ has exited with status (-?\d+)\s*$/,
    listener: (configuration) => configuration.mode === "remote" && configuration,
  },
  none: { adapterId: "scopebus" },
} satisfies Record<string, Preset>;

type PresetName = keyof typeof presets;

export const presetNames = Object.keys(presets) as PresetName[];

export function presetOf(name: string, given: { preset?: PresetName; command?: string[] }): Preset {
  const all: Record<PresetName, Preset> = presets;
  const line = given.command?.join(" ") ?? "";
  const chosen =
    given.preset ??
    presetNames.find((preset) => all[preset].recognise?.test(line)) ??
    presetNames.find((preset) => preset === name);
  return all[chosen ?? "none"];
}
