import { startMcp } from "../rigs/mcp.js";
import { refusal, useLab } from "./lab.js";

const lab = useLab();
const tokens = { ada: "", vic: "" };

beforeAll(async () => {
  tokens.ada = await lab.stack.addUser("ada", "operator");
  tokens.vic = await lab.stack.addUser("vic", "viewer");
});

test("a person borrows control of an agent's session to step it", async () => {
  const agent = await startMcp(lab.stack);
  try {
    const breakpoints = [{ source: lab.peak, lines: [2] }];
    const { sessionId } = await agent.call("debug_launch", { program: lab.peak, breakpoints });
    const [{ controller: agentId }] = (await agent.call("session_list")).sessions;

    const editor = await lab.attach({ sessionId }, {}, tokens.ada);
    expect(await editor.stopped()).toMatchObject({ reason: "breakpoint", line: 2 });
    expect(editor.output("stdout")).toBe("Measuring\n");
    await expect(editor.step("next")).rejects.toMatchObject(
      refusal("NOT_IN_CONTROL", new RegExp(`${agentId}.*\\.take`)),
    );

    expect(await editor.type(".take")).toBe("In control: you");
    expect((await editor.step("next")).line).toBe(3);
    await editor.type("best = 50");
    await expect(agent.call("debug_step_over")).rejects.toMatchObject(
      refusal("NOT_IN_CONTROL", "ada/"),
    );
    const seen = await agent.call("debug_current_state");
    expect(seen.frames[0].line).toBe(3);
    expect(seen.locals).toContainEqual(expect.objectContaining({ name: "best", value: "50" }));

    expect(await editor.type(".release")).toBe(`In control: ${agentId}`);
    const { frames } = await agent.call("debug_step_out");
    expect((await editor.stopped()).line).toBe(frames[0].line);
    expect(editor.events("continued")).toHaveLength(1);
    expect(editor.output("console")).toContain(`${agentId} stepped out.`);

    const { events } = await agent.call("session_events", {
      types: ["command.accepted", "control.changed"],
    });
    const deeds = events
      .filter(({ data }) => !data.command || data.command.kind === "resume")
      .map(({ actor, type, data }) => `${actor} ${data.operation ?? type}`);
    expect(deeds).toEqual([
      "ada control.changed",
      "ada debug_step_over",
      "ada control.changed",
      "owner debug_step_out",
    ]);
  } finally {
    await agent.close();
  }
});

test("a watcher hears each change of state in order", async () => {
  const { agent, sessionId } = await lab.paused();
  const editor = await lab.attach({ sessionId });
  await editor.stopped();
  const from = editor.transcript.length;
  await agent.call("debug_step_over", {});
  await agent.call("debug_step_over", {});
  await agent.call("debug_disconnect", {});
  await editor.take("terminated");
  const heard = editor.transcript.slice(from).filter(({ event }) => event && event !== "output");
  expect(heard.map(({ event }) => event).join(" ")).toBe(
    "continued stopped continued stopped terminated",
  );
  expect(editor.output()).toContain(`${agent.id} ended the session.`);
});

test("a watcher's variables are refreshed when someone else assigns one", async () => {
  const { agent, sessionId } = await lab.paused();
  const editor = await lab.editor();
  await editor.initialize({ supportsInvalidatedEvent: true });
  await editor.begin("attach", { sessionId });
  await editor.stopped();
  await agent.call("debug_evaluate", { expression: "top = 5" });
  expect(await editor.take("invalidated")).toEqual({ areas: ["variables"] });
  expect(editor.output()).toContain(`${agent.id} evaluated top = 5.`);
});

test("the script stops at the breakpoints that each client keeps separately", async () => {
  const { agent, sessionId } = await lab.paused();
  await agent.call("debug_set_breakpoints", { source: lab.peak, lines: [7] });
  const editor = await lab.attach({ sessionId }, { [lab.peak]: [2, 7] }, tokens.ada);
  await editor.stopped();
  expect(await editor.type(".who")).toContain(`peak.ajs:7 (${agent.id})`);

  await agent.call("debug_continue", {});
  expect(await editor.stopped()).toMatchObject({ line: 2, hitBreakpointIds: [1] });
  await editor.breakAt(lab.peak, []);
  await agent.call("debug_continue", {});
  const stop = await editor.stopped();
  expect([stop.line, stop.hitBreakpointIds]).toEqual([7, undefined]);
});

test("a watcher does not change which exceptions stop the script", async () => {
  const { agent, sessionId } = await lab.paused(lab.write("throws.ajs", "var a;", "a.b;"));
  await (await lab.editor()).begin("attach", { sessionId }, {}, []);
  expect((await agent.call("debug_continue", {})).reason).toBe("exception");
});

test.each(["disconnects", "vanishes"])(
  "when an attached editor %s, the session goes on without its control or breakpoints",
  async (how) => {
    const { agent, sessionId } = await lab.paused();
    const witness = await lab.attach({ sessionId });
    const editor = await lab.attach({ sessionId, control: true }, { [lab.peak]: [5] }, tokens.ada);
    await editor.stopped();
    await witness.take("output", ({ output }) => /^ada\/.* has control/.test(output));
    await witness.take("output", ({ output }) => output.startsWith(`${agent.id} has control`));

    if (how === "vanishes") editor.vanish();
    else await editor.ask("disconnect");
    await witness.take("output", ({ output }) => output.startsWith(`${agent.id} has control`));
    expect(await agent.call("debug_continue", {})).toMatchObject({
      state: "terminated",
      reason: "exited",
    });
  },
);

test("closing the editor that launched does not end a session that another has taken", async () => {
  const first = await lab.editor(tokens.ada);
  await first.begin("launch", { program: lab.peak, stopOnEntry: true });
  await first.stopped();
  const second = await lab.attach({ control: true });
  await second.stopped();
  await first.ask("disconnect");
  expect((await second.step("next")).line).toBe(10);
  await second.ask("disconnect", { terminateDebuggee: true });
  expect((await lab.latest()).state).toBe("terminated");
});

test("a viewer is told why it may only look", async () => {
  const { sessionId } = await lab.paused();
  const editor = await lab.editor(tokens.vic);
  const [set] = await editor.begin("attach", { sessionId }, { [lab.peak]: [5] }, ["all"]);
  expect(set).toMatchObject({ verified: false, message: expect.stringContaining("FORBIDDEN") });
  expect(await editor.locals((await editor.stopped()).frame.id)).toHaveProperty("top");
  await expect(editor.type(".take")).rejects.toMatchObject(refusal("FORBIDDEN"));
  expect(editor.capabilities.supportsRestartRequest).toBe(false);
  await expect(editor.ask("restart")).rejects.toMatchObject(refusal("UNSUPPORTED"));
});

test("attach says what there is to choose from", async () => {
  await expect(lab.attach({})).rejects.toMatchObject(refusal("NO_SESSION"));
  const [a, b] = [await lab.paused(), await lab.paused()];
  const both = new RegExp(`${b.sessionId}.*${a.sessionId}`);
  await expect(lab.attach({})).rejects.toMatchObject(refusal("INVALID_ARGUMENT", both));
  await a.agent.call("debug_disconnect", {});
  await expect(lab.attach({ sessionId: a.sessionId })).rejects.toMatchObject(
    refusal("NO_SESSION", "replay"),
  );
});

test("status events go only to an editor that asks for them", async () => {
  const { agent, sessionId } = await lab.paused();
  const [plain, editor] = [await lab.attach({}), await lab.attach({ statusEvents: true })];
  const watching = {
    sessionId,
    bench: "local",
    role: "attached",
    controller: agent.id,
    isInControl: false,
  };
  expect(await editor.take("scopebus/status")).toEqual(watching);
  await editor.type(".take");
  expect(await editor.take("scopebus/status")).toMatchObject({ isInControl: true });
  await plain.stopped();
  expect(plain.events("scopebus/status")).toEqual([]);
});
