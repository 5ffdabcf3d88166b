import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { spawnDap } from "../rigs/dap.js";
import { peakText, refusal, useLab } from "./lab.js";

const lab = useLab();

test("an editor without the file debugs the copy in the log", async () => {
  const program = lab.write("gone.ajs", peakText);
  const { sessionId } = await lab.paused(program);
  rmSync(program);
  const editor = await lab.attach({ sessionId, control: true });
  const { source } = (await editor.stopped()).frame;
  const { sourceReference } = source;
  expect(source).toMatchObject({ name: "gone.ajs", sourceReference: 1 });
  expect(await editor.ask("source", { sourceReference })).toEqual({ content: peakText });
  expect(await editor.ask("loadedSources")).toEqual({ sources: [source] });

  await editor.ask("setBreakpoints", { source: { sourceReference }, breakpoints: [{ line: 7 }] });
  expect(await editor.step("continue")).toMatchObject({ line: 7, frame: { source } });
  await expect(editor.ask("source", { sourceReference: 99 })).rejects.toMatchObject(
    refusal("NOT_FOUND"),
  );
});

test("the editor's own file is used while it is what was launched, unless told otherwise", async () => {
  const program = lab.write("changing.ajs", peakText.replaceAll("\n", "\r\n"));
  const { sessionId } = await lab.paused(program);
  const sourceSeen = async (more = {}) => {
    const editor = lab.track(spawnDap(lab.stack));
    await editor.begin("attach", { sessionId, ...more });
    return (await editor.stopped()).frame.source;
  };
  expect(await sourceSeen()).toEqual({ name: "changing.ajs", path: program });
  expect(await sourceSeen({ recordedSources: true })).toMatchObject({ sourceReference: 1 });
  lab.write("changing.ajs", "// One more line.", peakText);
  expect(await sourceSeen()).toMatchObject({ path: program, sourceReference: 1 });
});

test("a Windows editor launches, breaks and sees frames by its own paths", async () => {
  lab.write("my scripts/peak.ajs", peakText);
  const pathMappings = [{ localRoot: "C:\\Lab\\", remoteRoot: lab.stack.temp.path }];
  const path = "c:\\lab\\my scripts\\peak.ajs";
  const editor = await lab.launch(
    { program: "C:/Lab/my scripts/peak.ajs", pathMappings },
    { [path]: [5] },
  );
  const { frame } = await editor.stopped();
  expect(frame.line).toBe(5);
  expect(frame.source.path.toLowerCase().replaceAll("/", "\\")).toBe(path);

  const share = [{ localRoot: "\\\\nas\\lab", remoteRoot: `${lab.stack.temp.path}/` }];
  const watcher = await lab.attach({ pathMappings: share });
  expect((await watcher.stopped()).frame.source).toEqual({
    name: "peak.ajs",
    path: "\\\\nas\\lab\\my scripts\\peak.ajs",
  });
});

test("mappings do not apply to a script that `scopebus dap` sends from the editor's disk", async () => {
  const editor = lab.track(spawnDap(lab.stack));
  const pathMappings = [{ localRoot: lab.stack.temp.path, remoteRoot: "D:\\bench" }];
  await editor.begin("launch", { program: lab.peak, pathMappings }, { [lab.peak]: [5] });
  expect((await editor.stopped()).frame.source).toEqual({ name: "peak.ajs", path: lab.peak });
});

test("an editor's conventions for lines, columns and paths are honoured both ways", async () => {
  const uri = pathToFileURL(lab.write("50% ж/peak.ajs", peakText)).href;
  const editor = await lab.editor();
  await editor.initialize({ linesStartAt1: false, columnsStartAt1: false, pathFormat: "uri" });
  await editor.begin("launch", { program: uri }, { [uri]: [8, 3] });
  expect((await editor.stopped()).frame).toMatchObject({
    line: 8,
    column: 0,
    source: { path: uri },
  });
  expect(editor.events("breakpoint").map(({ breakpoint }) => breakpoint.line)).toEqual([8, 4]);
  expect((await editor.step("continue")).line).toBe(4);
});

test("TypeScript is debugged by its own lines", async () => {
  const text =
    "interface Peak {\n  volts: number;\n}\nvar peak: Peak = { volts: 9 };\npeak.volts++;\n";
  const program = lab.write("ts/peak.ts", text);
  const built = ts.transpileModule(text, {
    fileName: "peak.ts",
    compilerOptions: { sourceMap: true },
  });
  const script = lab.write("ts/peak.ajs", built.outputText.replace("peak.js.map", "peak.ajs.map"));
  lab.write("ts/peak.ajs.map", built.sourceMapText);

  const editor = await lab.launch({ program }, { [program]: [5] });
  expect((await editor.stopped()).frame).toMatchObject({ line: 5, source: { path: program } });
  const { sources } = await editor.ask("loadedSources");
  expect(sources.map(({ path }) => path).sort()).toEqual([script, program]);
});

test("over TCP, a launch reads only under the gateway's roots", async () => {
  const editor = await lab.editor();
  const program = join(lab.stack.temp.path, "../elsewhere.ajs");
  await expect(editor.begin("launch", { program })).rejects.toMatchObject(refusal("FORBIDDEN"));
});
