import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";

export interface Need {
  what: string;
  present: boolean;
  install: string;
}

const searched = [
  ...(process.env.PATH ?? "").split(delimiter),
  "/usr/sbin",
  "/sbin",
  join(packageRoot, ".cache/bin"),
];

export const which = (program: string) =>
  searched.map((folder) => join(folder, program)).find((path) => existsSync(path));

export const program = (name: string, install: string): Need => ({
  what: name,
  present: which(name) !== undefined,
  install,
});

/** Real instruments' files and the DAP schema, which are kept beside the repository. */
export const sharedFile = (path: string) =>
  join(process.env.SCOPEBUS_SHARED ?? join(packageRoot, "../shared"), path);

export const shared = (path: string): Need => ({
  what: `the reference file ${path}`,
  present: existsSync(sharedFile(path)),
  install: "set SCOPEBUS_SHARED to the folder that has it",
});

/** A suite that skips, by name, where something is missing. In CI that is a failure. */
export function describeWith(needs: Need[], title: string, suite: () => void) {
  const missing = needs.filter((need) => !need.present);
  if (missing.length === 0) return describe(title, suite);

  const why = missing.map(({ what, install }) => `needs ${what} (${install})`).join("; ");
  if (process.env.CI) {
    return test(title, () => {
      throw new Error(why);
    });
  }
  process.stderr.write(`Skipping "${title}": ${why}\n`);
  test.skip(`${title}: ${why}`, () => undefined);
}
