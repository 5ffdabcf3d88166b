// jsonc-parser's own edits reformat the entry before, and part it from the comment after it.
import { parseTree, stripComments, type Node } from "jsonc-parser";

/** Adds `items` to the list under `key` of a JSON object with comments. It only ever inserts. */
export function appendTo(text: string, key: string, items: readonly object[]): string {
  const root = parseTree(text.replace(/^\uFEFF/, " "), [], { allowTrailingComma: true });
  if (!root || items.length === 0) return text;
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const json = (value: unknown): string => JSON.stringify(value, null, unit);

  const list = root.children?.find((pair) => pair.children?.[0]?.value === key)?.children?.[1];
  if (list) return insertLast(text, list, items.map(json).join(",\n"), unit, 2);
  return insertLast(text, root, `${json(key)}: ${json(items)}`, unit, 1);
}

function insertLast(
  text: string,
  parent: Node,
  added: string,
  unit: string,
  depth: number,
): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const closeAt = parent.offset + parent.length - 1;
  const last = parent.children?.at(-1);
  const lastEnd = last ? last.offset + last.length : parent.offset + 1;
  const between = text.slice(lastEnd, closeAt);
  const comma = last && !stripComments(between).includes(",") ? "," : "";

  const kept = between.trimEnd();
  const space = between.slice(kept.length);
  const lines = `\n${added}`.replaceAll("\n", eol + unit.repeat(depth));
  const beforeClose = space.includes("\n") ? space : eol + unit.repeat(depth - 1);
  return text.slice(0, lastEnd) + comma + kept + lines + beforeClose + text.slice(closeAt);
}
