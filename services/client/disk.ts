import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { BrokerError, messageOf } from "../../protocols/errors.js";
import { checkSize } from "../../protocols/limits.js";
import { underRoots } from "../../protocols/roots.js";

/** The caller's files. Every path that a client opens passes through here, to be held to the roots. */
export class Disk {
  readonly #cwd: string;
  readonly #roots: readonly string[] | undefined;

  constructor({ cwd, roots }: { cwd?: string; roots?: readonly string[] }) {
    this.#cwd = cwd ?? roots?.[0] ?? process.cwd();
    this.#roots = roots;
  }

  /** The name by which a file is known in a session. It need not exist. */
  absolute(path: string): string {
    return resolve(this.#cwd, path);
  }

  /** A path that is safe to open or create. FORBIDDEN outside the roots. */
  async allowed(path: string): Promise<string> {
    const absolute = this.absolute(path);
    return this.#roots ? underRoots(absolute, this.#roots) : absolute;
  }

  /** False outside the roots too, so that nothing is learnt of what lies there. */
  async hasFile(path: string): Promise<boolean> {
    try {
      return (await stat(await this.allowed(path))).isFile();
    } catch {
      return false;
    }
  }

  /** A path to open, once it is known to be an allowed file of at most `limitBytes`. */
  async readable(path: string, limitBytes: number): Promise<string> {
    const allowed = await this.allowed(path);
    const bad = (why: string): BrokerError =>
      new BrokerError("BAD_FILE", `Cannot read ${this.absolute(path)}: ${why}.`, {
        remedy: `Check the path; a relative one starts from ${this.#cwd}.`,
      });
    const info = await stat(allowed).catch((error: unknown) => {
      const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
      throw bad(missing ? "there is no such file" : messageOf(error));
    });
    if (!info.isFile()) throw bad("it is not a file");
    checkSize(path, info.size, limitBytes, "Use a smaller file.");
    return allowed;
  }
}
