// What Linux says of running processes.
import { readdirSync, readFileSync } from "node:fs";

function read(pid: number, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // It has just ended.
    return "";
  }
}

const parentOf = (pid: number) => Number(/^PPid:\s+(\d+)/m.exec(read(pid, "status"))?.[1]);

/** The processes, with their children and theirs. */
export function familyOf(...pids: number[]) {
  const all = readdirSync("/proc").map(Number).filter(Boolean);
  const parents = new Map(all.map((pid) => [pid, parentOf(pid)]));
  const family = new Set(pids);
  for (const member of family)
    for (const pid of all) if (parents.get(pid) === member) family.add(pid);
  return [...family];
}

/** RSS counts a shared page in each process that has it; PSS divides it among them. */
export function memoryMiB(pids: number[], kind: "Rss" | "Pss" = "Rss") {
  const field = new RegExp(`^${kind}:\\s+(\\d+) kB`, "m");
  return (
    pids.reduce((sum, pid) => sum + Number(field.exec(read(pid, "smaps_rollup"))?.[1] ?? 0), 0) /
    1024
  );
}

/** Open files, pipes and sockets. */
export const handleCount = (pid: number) => readdirSync(`/proc/${pid}/fd`).length;

/** Of all of a process's threads that are still there. */
export function cpuMs(pid: number) {
  const threads = readdirSync(`/proc/${pid}/task`);
  const nanoseconds = threads.map((thread) => parseInt(read(pid, `task/${thread}/schedstat`)) || 0);
  return nanoseconds.reduce((sum, ns) => sum + ns, 0) / 1e6;
}

/** The first of a process's family whose name begins so. */
export const memberOf = (pid: number, name: string) =>
  familyOf(pid).find((member) => read(member, "comm").startsWith(name));
