import { cpSync } from "node:fs";
import { engineContract, type EngineSetup } from "../engines/contract.js";
import { describeWith } from "../rigs/needs.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { compile, debugpy, fixture, lldb, needsDebugpy, needsLldb } from "./rig.js";

const capabilities: EngineSetup["capabilities"] = [
  "pause",
  "evaluate",
  "setVariable",
  "conditionalBreakpoints",
  "hitBreakpoints",
  "logpoints",
  "exceptionBreakpoints",
  "threads",
  "customRequest",
  "recordSteps",
];

let stack: Stack;

beforeAll(async () => {
  stack = await startStack({ config: { adapters: { python: debugpy, c: lldb } } });
  cpSync(fixture(""), stack.temp.path, { recursive: true });
});
afterAll(() => stack.stop());

async function setup(engine: string, program: string, source: string) {
  const client = await stack.connect();
  const given = (...args: string[]) => ({
    source,
    launch: { engine, program, adapterArguments: { args } },
  });
  const call = (operation: any, args: any) => client.call(operation, args);
  return { ...given(), given, call, capabilities, endless: given("endless") };
}

describeWith(needsDebugpy, "debugpy, on a program's second thread", () => {
  engineContract("debugpy", async () => {
    const program = stack.temp.at("contract.py");
    const { given, ...common } = await setup("python", program, program);
    const lines = { callee: 6, call: 14, afterCall: 15, print: 16 };
    return { ...common, lines, throwing: { ...given("throwing"), line: 24 } };
  });
});

describeWith(needsLldb, "lldb-dap", () => {
  beforeAll(() => {
    compile(stack.temp.at("contract.c"), stack.temp.at("contract"));
    compile(stack.temp.at("throwing.cc"), stack.temp.at("throwing"));
  });
  engineContract("lldb-dap", async () => ({
    ...(await setup("c", stack.temp.at("contract"), stack.temp.at("contract.c"))),
    lines: { callee: 4, call: 16, afterCall: 17, print: 19 },
    throwing: {
      launch: { engine: "c", program: stack.temp.at("throwing") },
      source: stack.temp.at("throwing.cc"),
      line: 3,
      caught: true,
    },
  }));
});
