import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { cliPath } from "../rigs/cli.js";
import { connectDap, type DapClient } from "../rigs/dap.js";
import { startStack, type Stack, type StackOptions } from "../rigs/stack.js";

export const fixture = (name: string) => join(packageRoot, "test/fixtures/dap", name);
export const peakText = readFileSync(fixture("peak.ajs"), "utf8");

export const refusal = (code: string, message: string | RegExp = "") => ({
  code,
  message: expect.stringMatching(message),
});

/** One stack for a file's tests. Each test's editors and sessions end with it. */
export function useLab(options?: StackOptions) {
  const editors: DapClient[] = [];
  const lab = {
    stack: undefined as Stack,
    /** The path of a copy of peak.ajs. */
    peak: "",
    write: (name: string, ...lines: string[]) => lab.stack.temp.write(name, lines.join("\n")),
    track<Editor extends DapClient>(editor: Editor) {
      editors.push(editor);
      return editor;
    },
    editor: async (token?: string) => lab.track(await connectDap(lab.stack, { token })),
    async launch(args: object, breakpoints = {}, filters?: string[]) {
      const editor = await lab.editor();
      await editor.begin("launch", args, breakpoints, filters);
      return editor;
    },
    async attach(args: object, breakpoints = {}, token?: string) {
      const editor = await lab.editor(token);
      await editor.begin("attach", args, breakpoints);
      return editor;
    },
    /** A session that another client has paused at the first line. */
    async paused(program = lab.peak) {
      const agent = await lab.stack.connect();
      const { sessionId } = await agent.call("debug_launch", { program });
      return { agent, sessionId };
    },
    /** With `scopebus` on the PATH, and a home that holds no one's own settings. */
    editorEnv() {
      const { env, temp } = lab.stack;
      const PATH = temp.at("bin") + delimiter + env.PATH;
      return { ...env, PATH, HOME: temp.path, XDG_CONFIG_HOME: temp.at("config"), LANG: "C.UTF-8" };
    },
    async latest() {
      return (await (await lab.stack.connect()).call("session_list", {})).sessions[0];
    },
  };

  beforeAll(async () => {
    lab.stack = await startStack(options);
    lab.peak = lab.write("peak.ajs", peakText);
    // Once only: Linux will not run a file that is being written.
    const launcher = `exec "${process.execPath}" "${cliPath}" "$@"`;
    chmodSync(lab.write("bin/scopebus", "#!/bin/sh", launcher), 0o755);
  });
  afterEach(async () => {
    const client = await lab.stack.connect();
    for (const { sessionId, state } of (await client.call("session_list", {})).sessions) {
      if (state === "terminated") continue;
      // It may be ending by itself.
      await client
        .call("session_attach", { sessionId, control: true })
        .then(() => client.call("debug_disconnect", { sessionId }))
        .catch(() => undefined);
    }
    for (const editor of editors.splice(0)) editor.vanish();
  });
  afterAll(() => lab.stack?.stop());
  return lab;
}
