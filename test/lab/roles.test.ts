// Every operation against every role and no token, on each surface. The table is made from the
// operations themselves, so a new one is in it at once.
import { z } from "zod";
import { role, roleAllows, type Role } from "../../protocols/model/access.js";
import { operationNamed, operations, parseArgs } from "../../protocols/operations/index.js";
import type { Operation } from "../../protocols/operations/operation.js";
import { Bus } from "../../protocols/transport/bus.js";
import type { Client } from "../../services/client/index.js";
import { connectDap, type DapClient } from "../rigs/dap.js";
import { connectMcp, type Mcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { LOOP, request } from "../stack/support.js";

let stack: Stack;
let program: string;
const tokens = {} as Record<Role, string>;
const clients = {} as Record<Role, Client>;
const agents = {} as Record<Role, Mcp>;

beforeAll(async () => {
  stack = await startStack();
  program = stack.temp.write("loop.ajs", LOOP);
  stack.temp.write("wave.csv", "time,volts\n0,1\n1,2\n2,1\n3,2\n");
  await stack.addBench("unplugged");
  for (const name of role.options) {
    tokens[name] = await stack.addUser(name, name);
    clients[name] = await stack.connect({ token: tokens[name], cwd: stack.temp.path });
    agents[name] = await connectMcp(`${stack.discovery.httpUrl}/mcp`, tokens[name]);
  }
});
afterAll(async () => {
  await Promise.all(Object.values(agents).map((agent) => agent.close()));
  await stack.stop();
});

/** Aimed at a bench that has no worker, so that a call which is let in does no harm. */
const aimed = { bench: "unplugged", sessionId: "unplugged-0000000000" };
const samples = {
  ...aimed,
  a: aimed.sessionId,
  b: aimed.sessionId,
  program: "loop.ajs",
  dataFile: "wave.csv",
  code: "BCDF-GHJK",
};

function sampleOf(name: string, { type, enum: choices, minimum = 1, anyOf }: any): unknown {
  if (anyOf) return sampleOf(name, anyOf[0]);
  const byType = {
    string: "sample",
    integer: Math.max(1, minimum),
    number: 1,
    boolean: true,
    array: [],
    object: {},
  };
  return samples[name] ?? choices?.[0] ?? byType[type];
}

function argumentsFor(op: Operation) {
  const { properties, required = [] } = z.toJSONSchema(op.input, { io: "input" });
  // A launch needs one of several arguments, so its schema requires none of them.
  const needed = op.name === "debug_launch" ? ["program"] : required;
  const given = Object.keys(properties).filter((name) => needed.includes(name) || name in aimed);
  const args = Object.fromEntries(given.map((name) => [name, sampleOf(name, properties[name])]));
  parseArgs(op, args);
  return args;
}

/** A call that is let in may still fail, but not for want of a role. */
const outcomeOf = (call: Promise<unknown>) =>
  call.then(
    () => "let in",
    ({ code, message }) => {
      if (code === "FORBIDDEN" && /needs the role/.test(message)) return "refused";
      return /^(FORBIDDEN|UNAUTHENTICATED|INTERNAL|BROKER_UNAVAILABLE|undefined)$/.test(code)
        ? `${code}: ${message}`
        : "let in";
    },
  );

async function row(outcome: (name: Role) => Promise<string> | string) {
  const cells: Record<string, string> = {};
  for (const name of role.options) cells[name] = await outcome(name);
  return cells;
}

const expectedRow = (op: Operation) =>
  row((name) => (roleAllows(name, role.parse(op.role)) ? "let in" : "refused"));

describe.each(operations.map((op) => [op.name, op] as const))("%s", (name, op) => {
  test("on NATS", async () => {
    expect(await row((who) => outcomeOf(clients[who].callByName(name, argumentsFor(op))))).toEqual(
      await expectedRow(op),
    );
  });

  test("on MCP", async () => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name } });
    const headers = { "mcp-session-id": agents.admin.transport.sessionId };
    expect(
      (await request(`${stack.discovery.httpUrl}/mcp`, { method: "POST", headers, body })).status,
    ).toBe(401);

    if (!op.toolset) return expect(agents.admin.call(name, argumentsFor(op))).rejects.toThrow(name);
    expect(await row((who) => outcomeOf(agents[who].call(name, argumentsFor(op))))).toEqual(
      await expectedRow(op),
    );
  });
});

test("with no token, NATS lets nobody connect to call anything", async () => {
  await expect(Bus.connect({ url: stack.discovery.natsUrl, jwt: "" })).rejects.toMatchObject({
    code: "UNAUTHENTICATED",
  });
});

test("a viewer changes nothing but what is their own", () => {
  const open = operations.filter((op) => op.role === "viewer" && op.effect !== "reads");
  // test/replay/gate.test.ts shows that session_compare runs nothing for a viewer.
  const own =
    /^(session_(attach|detach|replay|export|compare)|debug_(step_back|reverse_continue|restart_frame|last_write)|replay_\w+|file_put|data_export|disk_log|login_\w+)$/;
  expect(open.map(({ name }) => name).filter((name) => !own.test(name))).toEqual([]);
});

describe("on DAP", () => {
  const source = () => ({ path: program });
  const variablesOf = async (editor: DapClient) => {
    const [frame] = (await editor.ask("stackTrace", { threadId: 1 })).stackFrames;
    return (await editor.ask("scopes", { frameId: frame.id })).scopes[0].variablesReference;
  };

  /** A breakpoint that is refused comes back unverified, with the reason. */
  async function setting(answer: Promise<any>) {
    const [{ verified, message }] = (await answer).breakpoints;
    if (!verified) throw Object.assign(new Error(message), { code: "FORBIDDEN" });
  }

  /** How an editor that has joined a paused session reaches each operation. */
  const requests: Record<string, (editor: DapClient) => Promise<unknown>> = {
    debug_stack_trace: (editor) => editor.ask("stackTrace", { threadId: 1 }),
    debug_scopes: variablesOf,
    debug_variables: async (editor) =>
      editor.ask("variables", { variablesReference: await variablesOf(editor) }),
    debug_evaluate: (editor) =>
      editor.ask("evaluate", { expression: "total = 5", context: "watch" }),
    debug_set_variable: async (editor) =>
      editor.ask("setVariable", {
        variablesReference: await variablesOf(editor),
        name: "total",
        value: "5",
      }),
    debug_set_breakpoints: (editor) =>
      setting(
        editor.ask("setBreakpoints", {
          source: source(),
          breakpoints: [{ line: 3, condition: "total = 5" }],
        }),
      ),
    debug_step_over: (editor) => editor.ask("next", { threadId: 1 }),
    debug_step_into: (editor) => editor.ask("stepIn", { threadId: 1 }),
    debug_pause: (editor) => editor.ask("pause", { threadId: 1 }),
    debug_step_out: (editor) => editor.ask("stepOut", { threadId: 1 }),
    debug_continue: (editor) => editor.ask("continue", { threadId: 1 }),
    debug_disconnect: (editor) => editor.ask("terminate"),
  };

  async function withEditor<T>(token: string, work: (editor: DapClient) => Promise<T>) {
    const editor = await connectDap(stack, { token });
    return work(editor).finally(() => editor.vanish());
  }

  const launch = (editor: DapClient) => editor.begin("launch", { program, bench: "local" });

  test("debug_launch", async () => {
    expect(
      await row((who) => withEditor(tokens[who], (editor) => outcomeOf(launch(editor)))),
    ).toEqual(await expectedRow(operationNamed("debug_launch")));
  });

  test.each(Object.keys(requests))("%s", async (name) => {
    const outcomes = await row(async (who) => {
      const { sessionId } = await clients.admin.call("debug_launch", { program, bench: "local" });
      return withEditor(tokens[who], async (editor) => {
        await editor.begin("attach", { sessionId, control: who !== "viewer" });
        await editor.stopped();
        return outcomeOf(requests[name](editor));
      }).finally(async () => {
        await clients.admin
          .call("session_attach", { sessionId, control: true })
          .catch(() => undefined);
        await clients.admin.call("debug_disconnect", { sessionId });
      });
    });
    expect(outcomes).toEqual(await expectedRow(operationNamed(name)));
  });

  test("with no token, nothing is reached", () =>
    withEditor("", async (editor) => {
      await expect(launch(editor)).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
      await expect(editor.begin("attach", {})).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
      for (const reach of Object.values(requests)) {
        if (reach !== requests.debug_disconnect) await expect(reach(editor)).rejects.toThrow();
      }
    }));

  test("no operation is reached by its own name", () =>
    withEditor(tokens.admin, async (editor) => {
      await launch(editor);
      for (const { name } of operations)
        await expect(editor.ask(name, {})).rejects.toMatchObject({ code: "UNSUPPORTED" });
    }));
});

describe("a viewer of a live session", () => {
  test.each([
    ["debug_evaluate", { expression: "total = 5", context: "hover" }],
    [
      "debug_set_breakpoints",
      { source: "loop.ajs", lines: [{ line: 3, condition: "(total = 5) > 9" }] },
    ],
    [
      "debug_set_breakpoints",
      { source: "loop.ajs", lines: [{ line: 3, logMessage: "{total = 5}" }] },
    ],
    ["session_attach", { control: true }],
  ])("is refused %s %j, which is logged and runs nothing", async (name, args) => {
    const { operator, viewer } = clients;
    const { sessionId } = await operator.call("debug_launch", { program, bench: "local" });
    await expect(viewer.callByName(name, { ...args, sessionId })).rejects.toMatchObject({
      code: "FORBIDDEN",
    });

    const { events } = await viewer.call("session_events", { sessionId });
    expect(events.filter(({ actor }) => actor === "viewer").map(({ type }) => type)).toEqual([
      "call.refused",
    ]);
    await operator.call("debug_disconnect", {});
  });
});
