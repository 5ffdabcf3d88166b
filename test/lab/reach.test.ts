// What one user can reach of the server's and of another's, through real gateways.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../../services/client/index.js";
import { scripted } from "../adapter/rig.js";
import { connectDap } from "../rigs/dap.js";
import { connectMcp, type Mcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { LOOP } from "../stack/support.js";

const FORBIDDEN = { code: "FORBIDDEN" };
const NOTHING_GRANTED = { roots: undefined, benches: undefined };
const waveOf = (volts: number) => `time,volts\n0,${volts}\n1,2\n2,1\n`;

let stack: Stack;
let owner: Client;
let program: string;
/** `op` was granted nothing. `ada` has the bench local and the folder ada/, and `bo` the bench. */
const tokens = {} as Record<"vic" | "op" | "ada" | "bo", string>;
const agents: Mcp[] = [];

const own = (who: keyof typeof tokens) =>
  stack.connect({ token: tokens[who], cwd: stack.temp.path });

async function overHttp(token: string) {
  agents.push(await connectMcp(`${stack.discovery.httpUrl}/mcp`, token));
  return agents.at(-1);
}

/** The audit copy is written twice a second, so this waits for the event that comes last. */
async function audited(query: object, isLast: (event: any) => boolean): Promise<any[]> {
  for (; ; await delay(100)) {
    const { events } = await owner.call("audit_query", { ...query, full: true, limit: 10_000 });
    if (events.some(isLast)) return events;
  }
}

beforeAll(async () => {
  stack = await startStack({ config: { adapters: { stub: scripted() } } });
  owner = await stack.connect({ cwd: stack.temp.path });
  program = stack.temp.write("loop.ajs", LOOP);
  stack.temp.write("wave.csv", waveOf(1));
  stack.temp.write("ada/wave.csv", waveOf(7));
  tokens.vic = await stack.addUser("vic", "viewer", NOTHING_GRANTED);
  tokens.op = await stack.addUser("op", "operator", NOTHING_GRANTED);
  tokens.bo = await stack.addUser("bo", "operator", { roots: undefined });
  const grant = ["--role", "operator", "--bench", "local", "--root", "ada"];
  const { stdout, stderr } = await stack.run(["user", "add", "ada", ...grant]);
  expect(stderr).toMatch(/local shares the lab's keys\. ada may run code on it.*become an admin/);
  tokens.ada = stdout.trim();
});
afterAll(async () => {
  await Promise.all(agents.map((agent) => agent.close()));
  await stack.stop();
});

describe("the server's disk", () => {
  test("is refused and audited in every path argument of a user with no root", async () => {
    const { sessionId } = await owner.call("debug_launch", { program, stopOnEntry: false });
    await owner.call("session_export", { file: "kept.recording" });
    const kept = readFileSync(stack.temp.at("kept.recording"));
    const bo = await overHttp(tokens.bo);
    const { handle } = await bo.call("file_put", { name: "a.ajs", content: "var a;" });
    const calls: [string, object][] = [
      ["data_read", { dataFile: "wave.csv" }],
      ["data_read", { dataFile: "absent.csv" }],
      ["session_replay", { file: "kept.recording" }],
      ["session_compare", { a: sessionId, b: "kept.recording" }],
      ["debug_launch", { program }],
      ["debug_launch", { program: handle, sourceMap: "a.map" }],
      ["debug_launch", { program: handle, generated: program }],
      ["session_export", { sessionId, file: "kept.recording" }],
    ];
    for (const [name, args] of calls)
      await expect(bo.call(name, args)).rejects.toMatchObject(FORBIDDEN);

    expect(readFileSync(stack.temp.at("kept.recording"))).toEqual(kept);
    const query = { actor: "bo", types: ["disk.used", "disk.refused"] };
    const events = await audited(query, ({ data }) => data.purpose === "write");
    expect(events.map(({ type }) => type)).toEqual(calls.map(() => "disk.refused"));
    expect(events[0].summary).toContain(stack.temp.at("wave.csv"));
  });

  test("is refused over DAP's TCP port too", async () => {
    const editor = await connectDap(stack, { token: tokens.bo });
    await expect(editor.begin("launch", { program })).rejects.toMatchObject(FORBIDDEN);
    editor.vanish();
  });

  test("is open to a user only under their root, with each use audited", async () => {
    symlinkSync(stack.temp.at("wave.csv"), stack.temp.at("ada/link.csv"));
    stack.temp.write("adam/wave.csv", waveOf(2));
    const ada = await overHttp(tokens.ada);
    for (const dataFile of ["wave.csv", "ada/../wave.csv", "ada/link.csv", "adam/wave.csv"]) {
      await expect(ada.call("data_read", { dataFile })).rejects.toMatchObject(FORBIDDEN);
    }
    await ada.call("debug_launch", {
      program: stack.temp.write("ada/a.ajs", "var a;"),
      dataFile: "ada/wave.csv",
    });
    await ada.call("debug_disconnect");
    await ada.call("session_export", { file: "ada/a.recording" });

    expect(existsSync(stack.temp.at("ada/a.recording"))).toBe(true);
    const query = { actor: "ada", types: ["disk.used"] };
    const events = await audited(query, ({ data }) => data.purpose === "write");
    expect(events.map(({ data }) => data.path).sort()).toEqual(
      ["a.ajs", "a.recording", "wave.csv"].map((name) => stack.temp.at(`ada/${name}`)),
    );
  });

  test("is not the disk that a user's own client reads", async () => {
    await expect(
      (await own("vic")).call("data_read", { dataFile: "wave.csv" }),
    ).resolves.toBeDefined();
  });

  test("is refused where the bench local would open the path", async () => {
    const launch = { program, engine: "stub" };
    await expect((await own("bo")).call("debug_launch", launch)).rejects.toThrow("server's disk");

    const { sessionId } = await owner.call("debug_launch", launch);
    const asked = { sessionId, source: stack.temp.at("ada/wave.csv") };
    await expect((await own("vic")).call("debug_source", asked)).rejects.toThrow("server's disk");
    await expect((await own("ada")).call("debug_source", asked)).resolves.toMatchObject({
      text: waveOf(7),
    });
    await owner.call("debug_disconnect", {});
    await audited({ actor: "vic", bench: "local" }, ({ type }) => type === "disk.refused");
  });
});

describe("a bench that shares the lab's keys", () => {
  const SHARES = "shares the lab's keys";

  test("runs no code of an operator who was not granted it, even in another's session", async () => {
    const op = await own("op");
    const { sessionId } = await owner.call("debug_launch", { program });
    await owner.call("session_attach", { sessionId, control: false });
    const calls: [string, object][] = [
      ["debug_launch", { program }],
      ["session_check", { program, sessionId }],
      ["debug_evaluate", { sessionId, expression: "1", context: "hover" }],
      ["debug_set_variable", { sessionId, variablesReference: 1, name: "total", value: "1" }],
      [
        "debug_set_breakpoints",
        { sessionId, source: program, lines: [{ line: 3, condition: "1" }] },
      ],
      ["debug_custom_request", { sessionId, command: "evaluate" }],
      ["debug_continue", { sessionId }],
      ["session_attach", { sessionId, control: true }],
      ["ui_modal_fill", { hwnd: 1, controlId: 1, text: "1" }],
      ["remote_host", { action: "start" }],
    ];
    for (const [name, args] of calls)
      await expect(op.callByName(name, args)).rejects.toThrow(SHARES);

    expect(await op.call("debug_current_state", { sessionId })).toMatchObject({ reason: "entry" });
    expect(await op.call("device_acquisition", { action: "stop" })).toMatchObject({
      simulated: true,
    });
    await owner.call("debug_disconnect", {});
  });

  test("is kept from such an operator, whatever its name", async () => {
    const op = await own("op");
    await stack.startWorker("apart");
    expect((await op.call("debug_launch", { program, stopOnEntry: false })).sessionId).toMatch(
      /^apart-/,
    );

    await stack.startWorker("beside", { env: { SCOPEBUS_HOME: stack.home } });
    await expect(op.call("debug_launch", { program, bench: "beside" })).rejects.toThrow(SHARES);
    const { benches } = await op.call("bench_list", {});
    expect(benches.filter(({ sharesKeys }) => sharesKeys).map(({ name }) => name)).toEqual([
      "beside",
      "local",
    ]);
  });

  test("can be granted together with all other benches, which grants no second one", async () => {
    const added = await stack.run([
      "user",
      "add",
      "wide",
      "--role",
      "operator",
      "--bench",
      "local,*",
    ]);
    expect(added.stderr).not.toContain("no bench");
    const wide = await stack.connect({ token: added.stdout.trim() });
    const launchOn = (bench: string) =>
      wide.call("debug_launch", { program, bench, stopOnEntry: false });
    for (const bench of ["local", "apart"]) expect((await launchOn(bench)).reason).toBe("exited");
    await expect(launchOn("beside")).rejects.toThrow(SHARES);
  });
});

describe("a scopebus token in a source", () => {
  const handleOf = (text: string) => `sha256:${createHash("sha256").update(text).digest("hex")}`;

  test("is refused with its line before it is stored, however the file was saved", async () => {
    const text = `var a;\r\nvar b = "${tokens.ada}";`;
    const dataFile = stack.temp.write("unsent.csv", waveOf(99));
    for (const bytes of [Buffer.from(text), Buffer.from(`\ufeff${text}`, "utf16le")]) {
      const launch = owner.call("debug_launch", {
        program: stack.temp.write("t.ajs", bytes),
        dataFile,
      });
      await expect(launch).rejects.toThrow("t.ajs holds a scopebus token, on line 2");
    }
    await expect(owner.call("file_put", { name: "t.ajs", content: text })).rejects.toThrow(
      "line 2",
    );
    for (const unsent of [text, waveOf(99)])
      await expect(owner.files.info(handleOf(unsent))).rejects.toThrow();
  });

  test("is refused in a source that only the map holds", async () => {
    const map = {
      version: 3,
      sources: ["m.ts"],
      sourcesContent: [`\n\n// ${tokens.ada}`],
      mappings: "AAAA",
    };
    stack.temp.write("m.ajs.map", JSON.stringify(map));
    const launch = owner.call("debug_launch", { program: stack.temp.write("m.ajs", "var a;") });
    await expect(launch).rejects.toThrow("m.ts holds a scopebus token, on line 3");
  });
});

test("a password reaches the script without reaching the log", async () => {
  const script = `var form = Host.CreateConfigure("Upload");
form.AddItem("Password", "");
form.Configure();
function upload(password, token) {
  ReportOut("password=" + password + " " + password.length + "\\n");
  return token;
}
upload(form.GetValue("Password"), "NUMBER");`;
  const source = stack.temp.write("form.ajs", script);
  const breakpoints = [{ source, lines: [6] }];
  const { sessionId, modals } = await owner.call("debug_launch", {
    program: source,
    breakpoints,
    recordSteps: true,
  });
  const field = { hwnd: modals[0].hwnd, controlId: 1000 };
  for (const text of ["hunter2", "hunter2-b"])
    await owner.call("ui_modal_fill", { ...field, text });
  await owner.call("ui_modal_click", { ...field, controlId: 1 });

  const stop = await owner.call("debug_wait_for_paused", {});
  expect(stop.output).toBe("password=[masked] 9\n");
  expect(stop.locals.map(({ value }) => value)).toEqual(["[masked]", '"NUMBER"']);
  const evaluate = async (expression: string) =>
    (await owner.call("debug_evaluate", { expression })).result;
  expect(await evaluate("password")).toBe("[masked]");
  await evaluate('password = "hunter2-cc"');
  expect(await evaluate("password.length")).toBe("10");
  const [{ variablesReference }] = (await owner.call("debug_scopes", {})).scopes;
  await owner.call("debug_set_variable", {
    variablesReference,
    name: "password",
    value: '"hunter2-ddd"',
  });
  expect(await evaluate("password.length")).toBe("11");
  const lines = [{ line: 6, condition: 'password == "hunter2"' }];
  await expect(owner.call("debug_set_breakpoints", { source, lines })).rejects.toThrow(
    "credential",
  );
  await owner.call("debug_disconnect", {});

  const events = await audited(
    {},
    (event) => event.sessionId === sessionId && event.type === "session.ended",
  );
  expect(JSON.stringify(events)).not.toContain("hunter2");
});

test("a launch with no dataFile openly takes its own user's open waveform", async () => {
  const [ada, bo] = [await own("ada"), await own("bo")];
  const reads = stack.temp.write("reads.ajs", "ReportOut([CurFileName, ValueAt(1, 0)]);");
  const launch = (client: Client, more = {}) =>
    client.call("debug_launch", { program: reads, stopOnEntry: false, ...more });
  await ada.call("app_open_file", { dataFile: "ada/wave.csv" });

  const builtIn = await launch(bo);
  expect(builtIn).toMatchObject({ output: "built-in,0", waveform: "the built-in signal" });
  await bo.call("app_open_file", { dataFile: "wave.csv" });
  const opened = await launch(ada);
  expect(opened.output).toBe("wave.csv,7");
  expect(opened.waveform).toContain(stack.temp.at("ada/wave.csv"));
  expect((await launch(ada, { dataFile: "wave.csv" })).waveform).toBeUndefined();

  // A check has the waveform of its recording, whatever is open by then.
  const check = { program: reads };
  expect(await bo.call("session_check", { ...check, sessionId: builtIn.sessionId })).toMatchObject({
    same: true,
  });
  await ada.call("session_export", { sessionId: opened.sessionId, file: "opened.recording" });
  await ada.call("remote_host", { action: "stop" });
  expect((await launch(ada)).output).toBe("built-in,0");
  expect(await bo.call("session_check", { ...check, file: "opened.recording" })).toMatchObject({
    same: true,
  });
});
