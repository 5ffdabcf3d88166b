import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export class TempFolder {
  readonly path = realpathSync(mkdtempSync(join(tmpdir(), "scopebus-test-")));

  at(...parts: string[]) {
    return join(this.path, ...parts);
  }

  /** Writes a file, with its folders, and gives its path. */
  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(this.at(name)), { recursive: true });
    writeFileSync(this.at(name), content);
    return this.at(name);
  }

  remove() {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}
