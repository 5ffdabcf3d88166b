// An agent waits while a person answers the script's dialogs.
import { describeClosing } from "../../protocols/text/dialog-answer.js";
import type { Client } from "../../services/client/index.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { allEvents } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";

const TWO_FORMS = `
var first = Host.CreateConfigure("First"); first.AddItem("Limit", 2); first.Configure();
var second = Host.CreateConfigure("Second"); second.AddItem("Gain", 3); second.Configure();`;

let stack: Stack;
let agent: Mcp;
let ada: Client;

beforeAll(async () => {
  stack = await startStack();
  agent = await startMcp(stack);
  ada = await stack.connect({ token: await stack.addUser("ada", "admin"), label: "desk" });
});
afterAll(async () => {
  await agent.close();
  await stack.stop();
});

async function launch() {
  const program = stack.temp.write("forms.ajs", TWO_FORMS);
  const { sessionId, modals } = await agent.call("debug_launch", { program, stopOnEntry: false });
  return { sessionId, hwnd: modals[0].hwnd };
}

/** The wait has reached the broker by the time that this resolves. */
async function beginWait(caller, sessionId: string) {
  const stop = caller.call("debug_wait_for_paused", { sessionId });
  await caller.call("ui_modal_list", {});
  return { stop };
}

test("each dialog ends a client's wait once", async () => {
  const { sessionId, hwnd } = await launch();
  const first = await beginWait(agent, sessionId);
  await ada.call("ui_modal_click", { hwnd, controlId: 1 });
  const { modals } = await first.stop;
  expect(modals).toMatchObject([{ title: "Second" }]);

  const second = await beginWait(agent, sessionId);
  await ada.call("ui_modal_dismiss", { hwnd: modals[0].hwnd, mode: "cancel" });
  expect(await second.stop).toMatchObject({ state: "terminated" });
});

test("a second client's waits show a dialog for as long as it is open", async () => {
  const { sessionId, hwnd } = await launch();
  const blocked = { state: "running", modals: [{ hwnd }] };
  const wait = (timeoutMs: number) => ada.call("debug_wait_for_paused", { sessionId, timeoutMs });
  expect(await wait(600_000)).toMatchObject(blocked);
  expect(await wait(20)).toMatchObject(blocked);
  await agent.call("debug_disconnect");
});

test("the answer to a dialog is on record with its client and its button", async () => {
  const { sessionId, hwnd } = await launch();
  await ada.call("ui_modal_click", { hwnd, controlId: 2 });
  expect(await allEvents(agent, sessionId, ["dialog.closed"])).toMatchObject([
    { data: { hwnd, by: "ada/desk", answer: { controlId: 2, button: "Cancel" } } },
  ]);
  const { stdout } = await stack.run(["audit", "--session", sessionId]);
  expect(stdout).toContain('answered by ada/desk with Cancel Limit="2"');
  await agent.call("debug_disconnect");
});

test("an answer that was logged without its client or caption is told by the button's id", () => {
  const closing = { hwnd: 7, answer: { controlId: 6, fields: [] } };
  expect(describeClosing(closing)).toBe("answered with button 6");
});
