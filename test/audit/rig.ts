import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { streams } from "../../protocols/wire/streams.js";
import { Bus } from "../../protocols/transport/bus.js";
import { Stream } from "../../protocols/transport/stream.js";
import type { Client } from "../../services/client/index.js";
import { scripted } from "../adapter/rig.js";
import type { Stack } from "../rigs/stack.js";

/** A bench whose sessions are cheap: `stub` stops at once, and `evaluate` gives its arguments. */
export const config = {
  adapters: { stub: { ...scripted(), trace: true }, alone: { ...scripted(), exclusive: true } },
};

export async function runSession(client: Client, program: string, more = {}) {
  const { sessionId } = await client.call("debug_launch", { program, engine: "stub", ...more });
  await client.call("debug_step_over", {});
  await client.call("debug_continue", {});
  return sessionId;
}

export const segmentsIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .sort()
    .map((name) => join(folder, name));

export const copyText = (folder: string) =>
  segmentsIn(folder)
    .map((path) => readFileSync(path, "utf8"))
    .join("");

export async function everything(stream: Stream, filter = "log.>") {
  const messages = [];
  for await (const message of stream.read(filter)) messages.push(message);
  return messages;
}

/** The store as the audit service reaches it. */
export async function withLog<T>(stack: Stack, work: (log: Stream) => Promise<T>) {
  const jwt = readFileSync(join(stack.home, "keys/audit/token"), "utf8").trim();
  const core = await Bus.connect({ url: stack.discovery.natsUrl, jwt });
  try {
    return await work(await Stream.attach(core, streams.log.name));
  } finally {
    await core.close();
  }
}

/** For what a service does on a clock of its own, and announces nowhere. */
export async function eventually(holds: () => Promise<unknown>) {
  for (let tries = 0; tries < 450; tries++) {
    if (await holds()) return;
    await delay(100);
  }
  throw new Error(`It never came true: ${holds}`);
}
