// Changes one table of a TOML file. Writing the whole file anew would lose its comments.
import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";

type Table = Record<string, unknown>;
type Refuse = (why: string) => Error;

export function parseToml(text: string, refuse: Refuse): Table {
  try {
    return structuredClone(parse(text, { integersAsBigInt: "asNeeded" }));
  } catch (error) {
    throw error instanceof TomlError ? refuse(`line ${error.line} is not valid TOML`) : error;
  }
}

interface Change {
  /** The table is `[key.name]`. */
  key: string;
  name: string;
  /** With none, the table is removed. */
  table: Table | undefined;
  eol: string;
}

export function withTable(text: string, { key, name, table, eol }: Change, refuse: Refuse): string {
  const header = new RegExp(`^\\s*\\[\\s*(["']?)${key}\\1\\s*\\.\\s*(["']?)${name}\\2\\s*[.\\]]`);
  const kept: string[] = [];
  let isInside = false;
  for (const line of text.split(/(?<=\n)/)) {
    if (/^\s*\[/.test(line)) {
      isInside = header.test(line);
      if (isInside && kept.at(-1)?.trim() === "") kept.pop();
    }
    // A comment or blank line may belong to the table that follows.
    if (!isInside || /^\s*(#|$)/.test(line)) kept.push(line);
  }
  let changed = kept.join("");
  if (table) {
    if (changed !== "") changed += changed.endsWith("\n") ? eol : eol + eol;
    changed += stringify({ [key]: { [name]: table } }).replaceAll("\n", eol);
  }

  // TOML has other ways to write a table, which a search by lines does not find.
  const unusual = (): Error => refuse(`its ${key} are not written as [${key}.NAME] tables`);
  const withOurs = (settings: Table, ours?: Table): Table => ({
    ...settings,
    [key]: { [name]: undefined, ...(settings[key] as Table), ...ours },
  });
  const meant = withOurs(parseToml(text, refuse), { [name]: table });
  if (!isDeepStrictEqual(withOurs(parseToml(changed, unusual)), meant)) throw unusual();
  return changed;
}
