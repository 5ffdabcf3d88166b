import { once } from "node:events";
import { constants } from "node:fs";
import { open, realpath } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { hashOf } from "../../protocols/events/chain.js";

/** The BSDs' flag to open a file and lock it in one step. */
const O_EXLOCK = 0x20;

export interface Lock {
  close(): unknown;
}

async function take(folder: string): Promise<Lock> {
  if (process.platform !== "linux" && process.platform !== "win32") {
    const flags = constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK;
    return open(join(folder, "lock"), flags, 0o600);
  }
  const name = `scopebus-audit-${hashOf(Buffer.from(await realpath(folder))).slice(0, 32)}`;
  const server = createServer((socket) => socket.destroy());
  server.listen(process.platform === "linux" ? `\0${name}` : `\\\\.\\pipe\\${name}`);
  await once(server, "listening");
  return server;
}

/** Undefined if another process has the folder. The system lets go of it however we die. */
export function lockFolder(folder: string): Promise<Lock | undefined> {
  return take(folder).catch((error: unknown) => {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE" || code === "EAGAIN") return undefined;
    throw error;
  });
}
