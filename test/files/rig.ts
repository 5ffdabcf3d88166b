import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeReply } from "../../protocols/wire/calls.js";
import { frame, unframe } from "../../protocols/wire/file-transfer.js";
import { randomId } from "../../protocols/ids.js";
import { encode } from "../../protocols/runtime/json.js";
import { streams } from "../../protocols/wire/streams.js";
import { edge } from "../../protocols/wire/subjects.js";
import { connectToEdge } from "../../protocols/wire/token.js";
import { Bus } from "../../protocols/transport/bus.js";
import { Stream } from "../../protocols/transport/stream.js";
import { CALL_PROTOCOL } from "../../protocols/wire/versions.js";
import type { Client } from "../../services/client/index.js";
import type { Stack } from "../rigs/stack.js";

export const put = async (client: Client, name: string, content: string) =>
  (await client.call("file_put", { name, content })).handle;

export const nameFor = async (client: Client, handle: string) =>
  (await client.files.stat(handle))?.name;

/** One request, with none of the checks that our client makes first. */
async function ask(stack: Stack, token: string, kind: "call" | "file", bytes: Uint8Array) {
  const { bus, name } = await connectToEdge({ url: stack.discovery.natsUrl, token });
  try {
    return decodeReply(unframe(await bus.request(edge[kind](name), bytes, 30_000)).head);
  } finally {
    await bus.close();
  }
}

export const fileRequest = (stack: Stack, token: string, request: object, body?: Uint8Array) =>
  ask(stack, token, "file", frame(encode(request), body));

export const rawCall = (stack: Stack, token: string, call: object) =>
  ask(
    stack,
    token,
    "call",
    encode({ protocol: CALL_PROTOCOL, id: randomId(), label: "raw", ...call }),
  );

/** How many messages and bytes the stream of files has. */
export async function storedFiles(stack: Stack) {
  const path = join(stack.home, "keys/broker/credentials.json");
  const jwt = JSON.parse(readFileSync(path, "utf8")).tokens.core;
  const core = await Bus.connect({ url: stack.discovery.natsUrl, jwt });
  try {
    const { messages, bytes } = await (await Stream.attach(core, streams.files.name)).usage();
    return { messages, bytes };
  } finally {
    await core.close();
  }
}

export async function restartLater(stack: Stack, minutes: number) {
  const clock = `const now = Date.now; Date.now = () => now() + ${minutes * 60_000};`;
  stack.env.NODE_OPTIONS = `--require ${stack.temp.write("clock.cjs", clock)}`;
  await stack.restart();
}
