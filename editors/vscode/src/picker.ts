import { window } from "vscode";
import { listSessions, type Session } from "./cli.js";

export async function pickSession(): Promise<string | undefined> {
  const lists = await Promise.all([listSessions("paused"), listSessions("running")]);
  return pick(lists.flat(), "Join which session?", "No session is live.");
}

export async function pickRecording(): Promise<string | undefined> {
  return pick(await listSessions(), "Replay which session?", "No session has been recorded.");
}

async function pick(sessions: Session[], title: string, none: string): Promise<string | undefined> {
  if (sessions.length === 0) return void window.showInformationMessage(none);
  const items = sessions.map(({ sessionId, state, program, controller, owner, startedAt }) => ({
    sessionId,
    label: program.split(/[\\/]/).at(-1) ?? program,
    description: `${state} · ${sessionId}`,
    detail: `${controller ?? owner} · started ${new Date(startedAt).toLocaleString()}`,
  }));
  const options = { title, matchOnDescription: true, matchOnDetail: true };
  return (await window.showQuickPick(items, options))?.sessionId;
}
