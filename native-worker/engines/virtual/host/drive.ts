import { mkdirSync, readdirSync, statSync, writeFileSync, type Stats } from "node:fs";
import { join, win32 } from "node:path";
import { MiB } from "../../../../protocols/limits.js";
import { scriptLimits } from "../messages.js";
import { ComError } from "./automation.js";

export const SCRIPT_FOLDER = "C:\\Analyzers\\";
/** In the order of GetSpecialFolder's numbers. */
export const SPECIAL_FOLDERS = ["C:\\Windows", "C:\\Windows\\System32", "C:\\Temp"];

/** What a file or a folder costs even when it is empty. */
const ENTRY_BYTES = 4096;

/** Characters and device names that Windows does not allow in a file's name. */
const badName = /[<>:"|?*\0]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

const byErrno: Record<string, [number, string]> = {
  ENOENT: [76, "Path not found"],
  ENOTDIR: [76, "Path not found"],
  EEXIST: [58, "File already exists"],
  ENAMETOOLONG: [52, "Bad file name"],
};

/**
 * A folder of the session's own, which a script sees as drive C:. Its paths are therefore the same
 * on every bench and in every run, and `..` cannot leave it.
 */
export class Drive {
  readonly #folder: string;
  #isMade = false;
  #writtenBytes = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  absolute(path: string): string {
    return win32.resolve(SCRIPT_FOLDER, path);
  }

  stat(path: string): Stats | undefined {
    try {
      return statSync(this.#real(path));
    } catch {
      return undefined;
    }
  }

  /** The stats of something that must be there. */
  existing(path: string, kind: "file" | "folder"): Stats {
    const stats = this.stat(path);
    if (stats?.isDirectory() === (kind === "folder")) return stats;
    const [code, what] = kind === "file" ? [53, "File"] : [76, "Path"];
    throw new ComError(code, `${what} not found: ${path}`);
  }

  /** Does `work` on the real file, and words its failure without the bench's own paths. */
  at<T>(path: string, work: (real: string) => T): T {
    try {
      return work(this.#real(path));
    } catch (error) {
      if (error instanceof ComError) throw error;
      const { code = "" } = error as NodeJS.ErrnoException;
      const [number, message] = byErrno[code] ?? [70, "Permission denied"];
      throw new ComError(number, `${message}: ${path}`);
    }
  }

  /** `flag` is Node's: `w` replaces, `wx` refuses to, `a` appends. */
  write(path: string, bytes: Uint8Array, flag: "w" | "wx" | "a"): void {
    this.#spend(bytes.length + (flag === "a" && bytes.length > 0 ? 0 : ENTRY_BYTES));
    this.at(path, (real) => writeFileSync(real, bytes, { flag }));
  }

  makeFolder(path: string): void {
    this.#spend(ENTRY_BYTES);
    this.at(path, (real) => mkdirSync(real));
  }

  #spend(bytes: number): void {
    if (this.#writtenBytes + bytes > scriptLimits.diskMiB * MiB) {
      throw new ComError(61, `Disk full: a script may write ${scriptLimits.diskMiB} MiB.`);
    }
    this.#writtenBytes += bytes;
  }

  /** Names ignore case, whatever the bench's own file system does. */
  #real(path: string): string {
    const [drive, ...names] = this.absolute(path).split("\\").filter(Boolean);
    if (drive?.toUpperCase() !== "C:") {
      throw new ComError(76, `Path not found: ${path}. The virtual bench has only drive C:.`);
    }
    if (names.some((name) => badName.test(name))) throw new ComError(52, `Bad file name: ${path}`);
    this.#make();
    return names.reduce((folder, name) => {
      if (statSync(join(folder, name), { throwIfNoEntry: false })) return join(folder, name);
      const same = readdirSync(folder).find((each) => each.toLowerCase() === name.toLowerCase());
      return join(folder, same ?? name);
    }, this.#folder);
  }

  #make(): void {
    if (this.#isMade) return;
    for (const path of [SCRIPT_FOLDER, ...SPECIAL_FOLDERS]) {
      mkdirSync(join(this.#folder, ...path.split("\\").slice(1)), { recursive: true });
    }
    this.#isMade = true;
  }
}
