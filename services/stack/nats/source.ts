import { execFile } from "node:child_process";
import { promisify } from "node:util";

export const FETCH_TIMEOUT_MS = 120_000;

/** A place from which nats-server can be had. */
export interface Source {
  name: string;
  /** Unpacks into an empty folder, and gives the program's path there. */
  fetchInto(folder: string): Promise<string>;
}

/** A failure is told by what the program said, without its long command line. */
export async function run(program: string, args: string[], cwd: string): Promise<void> {
  const options = { cwd, timeout: FETCH_TIMEOUT_MS, windowsHide: true };
  await promisify(execFile)(program, args, options).catch((cause: Error & { stderr?: string }) => {
    throw cause.stderr ? new Error(`${program}: ${cause.stderr}`, { cause }) : cause;
  });
}
