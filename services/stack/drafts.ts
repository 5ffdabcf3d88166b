// What must appear whole or not at all is written as a draft, and then renamed.
import { closeSync, fsyncSync, openSync, readdirSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";

const PREFIX = `.scopebus-${hostname().replace(/\W/g, "")}-`;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** The path for this process's one draft in `folder`. Those that killed processes left there go. */
export function draftIn(folder: string): string {
  for (const name of readdirSync(folder).filter((one) => one.startsWith(PREFIX))) {
    const [path, pid] = [join(folder, name), parseInt(name.slice(PREFIX.length))];
    const isOurs = statSync(path, { throwIfNoEntry: false })?.uid === (process.getuid?.() ?? 0);
    if (isOurs && (pid === process.pid || !isRunning(pid))) {
      rmSync(path, { recursive: true, force: true });
    }
  }
  return join(folder, `${PREFIX}${process.pid}.tmp`);
}

/** Makes a file's bytes, or the names in a folder, survive a power cut. */
export function syncToDisk(path: string): void {
  const isWindows = process.platform === "win32";
  // Windows cannot open a folder, and syncs only what is open for writing.
  if (isWindows && statSync(path).isDirectory()) return;
  const file = openSync(path, isWindows ? "r+" : "r");
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

export function syncTree(folder: string): void {
  for (const name of [...readdirSync(folder, { recursive: true, encoding: "utf8" }), "."]) {
    syncToDisk(join(folder, name));
  }
}
