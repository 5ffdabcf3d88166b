// Ending a process and all that it started, which no operating system makes one call.
import { execFile, spawn } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";

const run = promisify(execFile);
const TOOL_TIMEOUT_MS = 5000;
const SWEEPS = 50;

interface Process {
  pid: number;
  parent: number;
  group: number;
  /** The process's environment, where that can be read. */
  environment: string;
}

async function readProc(pid: string): Promise<Process[]> {
  const read = (file: string): Promise<string> =>
    readFile(`/proc/${pid}/${file}`, "latin1").catch(() => "");
  const stat = await read("stat");
  // The name comes first, in brackets, and may itself hold spaces and brackets.
  const [state, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!state || state === "Z") return [];
  const environment = await read("environ");
  return [{ pid: Number(pid), parent: Number(parent), group: Number(group), environment }];
}

async function livingProcesses(): Promise<Process[]> {
  if (process.platform === "linux") {
    const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
    return (await Promise.all(pids.map(readProc))).flat();
  }
  const columns = "pid=,ppid=,pgid=,state=,command=";
  const options = { timeout: TOOL_TIMEOUT_MS, maxBuffer: 64 << 20 };
  const { stdout } = await run("ps", ["axeww", "-o", columns], options);
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* (.*)$/gm)].map((row) => ({
    pid: Number(row[1]),
    parent: Number(row[2]),
    group: Number(row[3]),
    environment: row[4] ?? "",
  }));
}

/** A debugger's children leave its process group, and outlive it; but they inherit the mark. */
async function family(leaders: number[], mark: string): Promise<Set<number>> {
  const all = await livingProcesses().catch(() => []);
  const ours = all.filter((one) => leaders.includes(one.group) || one.environment.includes(mark));
  const pids = new Set(ours.map(({ pid }) => pid));
  for (const pid of pids) {
    for (const one of all) if (one.parent === pid) pids.add(one.pid);
  }
  return pids;
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // The process has gone already.
  }
}

/**
 * Kills `leaders`, their descendants and, except on Windows, their process groups and every
 * process with `mark` in its environment.
 */
export async function killTrees(leaders: number[], mark: string): Promise<void> {
  if (process.platform === "win32") {
    for (const pid of leaders) {
      const options = { timeout: TOOL_TIMEOUT_MS, windowsHide: true };
      await run("taskkill", ["/PID", String(pid), "/T", "/F"], options).catch(() => undefined);
      kill(pid);
    }
    return;
  }
  // Again until none is left, since one may fork between the look and the kill.
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const pids = await family(leaders, mark);
    for (const pid of [...pids, ...leaders.map((leader) => -leader)]) kill(pid);
    if (pids.size === 0) return;
    await delay(sweep * 2);
  }
}

/**
 * Kills a process group if this worker dies, once the adapter has had time to end its program
 * in good order. Gives the function that calls this off. On Windows, Node's job object does it.
 */
export function killWithWorker(group: number): () => void {
  if (process.platform === "win32") return () => undefined;
  const script = `read _; sleep 2; kill -s KILL -- -${group}`;
  const guard = spawn("/bin/sh", ["-c", script], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  guard.on("error", () => undefined);
  return () => guard.kill("SIGKILL");
}
