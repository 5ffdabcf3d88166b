// What a workspace holds that could be debugged, as entries for launch.json.
import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import type { Workspace } from "./workspace.js";

export interface Configuration extends Record<string, unknown> {
  name: string;
  type: "scopebus";
  request: "launch" | "attach";
}

const inWorkspace = (path: string): string => posix.join("${workspaceFolder}", path);
const beside = (file: string, path: string): string => posix.join(posix.dirname(file), path);
const stem = (path: string): string => posix.parse(path).name;

function launch(title: string, program: string, more: object = {}): Configuration {
  const name = `scopebus: ${title}`;
  return { name, type: "scopebus", request: "launch", program: inWorkspace(program), ...more };
}

export function detect(workspace: Workspace): Configuration[] {
  const found = [analyzers, node, python, go, rust, composePorts].flatMap((of) => of(workspace));
  const attach = { type: "scopebus", request: "attach" } as const;
  const all = [
    ...found,
    { name: "scopebus: join a session", ...attach, sessionId: "${command:pickSession}" },
    { name: "scopebus: replay a session", ...attach, replay: "${command:pickRecording}" },
  ];
  return [...new Map(all.map((configuration) => [configuration.name, configuration])).values()];
}

function analyzers(workspace: Workspace): Configuration[] {
  const waveforms = workspace.named(/\.(mwf|csv|wav)$/i);
  return workspace.named(/\.(ajs|apn|aps)$/i).map((script) => {
    const source = entrySource(workspace, script);
    const dataFile = waveformFor(script, waveforms);
    return launch(source ?? script, source ?? script, {
      ...(source && { generated: inWorkspace(script) }),
      ...(dataFile && { dataFile: inWorkspace(dataFile) }),
    });
  });
}

/** The .ts file that a script was built from: launched as that, it is stepped through as that. */
function entrySource(workspace: Workspace, script: string): string | undefined {
  const schema = z.object({ sources: z.array(z.string()), sourceRoot: z.string().default("") });
  const map = workspace.read(`${script}.map`, (text) => schema.parse(JSON.parse(text)));
  const sources = (map?.sources ?? [])
    .flatMap((source) => {
      // webpack names a source from its project's root, which is above the folder it builds into.
      const fromProject = /^webpack:\/\/[^/]*\/(.*)/.exec(source)?.[1];
      if (fromProject) return [beside(script, `../${fromProject}`), beside(script, fromProject)];
      return beside(script, posix.join(map?.sourceRoot ?? "", source));
    })
    .filter((path) => path.endsWith(".ts") && workspace.files.includes(path));
  const calledLike = (name: string): string | undefined => sources.find((s) => stem(s) === name);
  return calledLike(stem(script)) ?? calledLike("main") ?? calledLike("index") ?? sources.at(-1);
}

/** The waveform named like the script, or the only one. Otherwise a guess would mislead. */
function waveformFor(script: string, waveforms: string[]): string | undefined {
  const namesake = waveforms.find((path) => stem(path) === stem(script));
  return namesake ?? (waveforms.length === 1 ? waveforms[0] : undefined);
}

function node(workspace: Workspace): Configuration[] {
  const schema = z.object({
    main: z.string().optional(),
    bin: z.union([z.string(), z.record(z.string(), z.string())]).default({}),
    scripts: z.record(z.string(), z.string()).default({}),
  });
  return workspace.named(/^package\.json$/).flatMap((file) => {
    const manifest = workspace.read(file, (text) => schema.parse(JSON.parse(text)));
    if (!manifest) return [];
    const { main = "index.js", bin, scripts } = manifest;
    const started = /^node\s+(?:-\S+\s+)*(\S+\.[cm]?js)\b/.exec(scripts.start ?? "")?.[1];
    const entry = [started, ...(typeof bin === "string" ? [bin] : Object.values(bin)), main]
      .flatMap((path) => (path && /\.[cm]?js$/.test(path) ? beside(file, path) : []))
      .find((path) => workspace.files.includes(path));
    return entry ? launch(`${entry} (Node)`, entry, { engine: "js-debug" }) : [];
  });
}

function python(workspace: Workspace): Configuration[] {
  const engine = "debugpy";
  const entries = workspace.named(/^(main|__main__|app|manage)\.py$/);
  if (entries.length > 0)
    return entries.map((path) => launch(`${path} (Python)`, path, { engine }));
  if (workspace.named(/\.py$/).length === 0) return [];
  return [launch("this file (Python)", ".", { program: "${file}", engine })];
}

function go(workspace: Workspace): Configuration[] {
  if (workspace.named(/^go\.mod$/).length === 0) return [];
  return workspace
    .named(/^main\.go$/)
    .map((path) => launch(`${path} (Go)`, path, { engine: "delve" }));
}

function rust(workspace: Workspace): Configuration[] {
  const manifests = workspace.named(/^Cargo\.toml$/);
  // The crates of a Cargo workspace all build into its target folder.
  const shared = manifests.find((file) => workspace.read(file, (t) => /^\[workspace]/m.test(t)));
  return manifests.flatMap((file) => {
    const tables = workspace.read(file, (text) => text.split(/^(?=\[)/m)) ?? [];
    const namesIn = (header: string): string[] =>
      tables
        .filter((table) => table.startsWith(header))
        .flatMap((table) => /^name\s*=\s*["']([^"']+)/m.exec(table)?.[1] ?? []);
    const declared = namesIn("[[bin]]");
    const hasMain = workspace.files.includes(beside(file, "src/main.rs"));
    return (declared.length === 0 && hasMain ? namesIn("[package]") : declared).map((name) =>
      launch(`${name} (Rust)`, beside(shared ?? file, `target/debug/${name}`), {
        engine: "lldb-dap",
      }),
    );
  });
}

const host = "127.0.0.1";
const delve = (port: number): [string, object] => ["delve", { mode: "remote", host, port }];

/** Debuggers, by the port that each customarily listens on inside its container. */
const debuggers: Record<string, (published: number) => [engine: string, attach: object]> = {
  5678: (port) => ["debugpy", { connect: { host, port } }],
  9229: (port) => ["js-debug", { address: host, port }],
  2345: delve,
  40000: delve,
};

const portNumber = z.union([z.string(), z.number()]);
const compose = z.object({
  services: z.record(
    z.string(),
    z
      .object({
        ports: z
          .array(portNumber.or(z.object({ target: portNumber, published: portNumber.optional() })))
          .default([]),
      })
      .catch({ ports: [] }),
  ),
});

function composePorts(workspace: Workspace): Configuration[] {
  return workspace.named(/^(docker-)?compose(\..+)?\.ya?ml$/).flatMap((file) => {
    const read = workspace.read(file, (text) => compose.parse(parseYaml(text, { merge: true })));
    return Object.entries(read?.services ?? {}).flatMap(([service, { ports }]) =>
      ports.flatMap((port) => {
        const text = typeof port === "object" ? `${port.published}:${port.target}` : `${port}`;
        const withDefaults = text.replace(/\$\{\w+:?-(\d+)}/g, "$1");
        const [, published, target = ""] = /(?:^|:)(\d+):(\d+)(?:\/tcp)?$/.exec(withDefaults) ?? [];
        const [engine, attach] = debuggers[target]?.(Number(published)) ?? [];
        if (engine === undefined) return [];
        const adapterArguments = { request: "attach", ...attach };
        return launch(`${service}, port ${published} (compose)`, ".", { engine, adapterArguments });
      }),
    );
  });
}
