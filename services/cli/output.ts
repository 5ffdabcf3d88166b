// Standard output may fail at any write, above all when a reader such as `head` has had enough.
// The command then still finishes its work, and keeps its exit code.

const READER_LEFT = ["EPIPE", "ECONNRESET"];
const failures = new WeakSet<object>();
let hasFailed = false;

export function guardOutput(): void {
  // A failure of standard error has nowhere to be reported.
  process.stderr.on("error", () => undefined);
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    failures.add(error);
    if (hasFailed || READER_LEFT.includes(error.code ?? "")) return;
    hasFailed = true;
    console.error(`scopebus: Cannot write standard output: ${error.message}. [BAD_FILE]`);
    console.error("Make room on its disk, or send it elsewhere.");
    process.once("exit", () => (process.exitCode ||= 1));
  });
}

/** Such a failure ends a command that waits on its output, and has been dealt with here. */
export const isOutputFailure = (thrown: unknown): boolean => failures.has(thrown as object);
