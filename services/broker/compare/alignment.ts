import { diffArrays } from "diff";
import { baseName } from "../../../protocols/text/paths.js";
import type { SessionProgram } from "../sessions/session-program.js";

export interface Line {
  source: string;
  line: number;
}

const DIFF_TIMEOUT_MS = 2_000;

/** Which line of a program's new version each line of its old one became. */
export class Alignment {
  readonly #old: SessionProgram;
  readonly #new: SessionProgram;
  readonly #bySource = new Map<string, { lines: number[]; kept: number }>();

  constructor(old: SessionProgram, changed: SessionProgram) {
    this.#old = old;
    this.#new = changed;
  }

  /** The share of the launched file's lines that are still there, from 0 to 1. */
  get likeness(): number {
    return this.#align(this.#old.entry).kept;
  }

  /** A line that was removed becomes the one that now follows its place. */
  follow({ source, line }: Line): Line {
    return { source: this.#counterpart(source), line: this.#align(source).lines[line - 1] ?? line };
  }

  #counterpart(source: string): string {
    if (source === this.#old.entry) return this.#new.entry;
    if (source === this.#old.script) return this.#new.script;
    const { paths } = this.#new.program;
    const namesakes = paths.filter((path) => baseName(path) === baseName(source));
    const parent = (path: string): string | undefined => path.split(/[\\/]/).at(-2);
    return namesakes.find((path) => parent(path) === parent(source)) ?? namesakes[0] ?? source;
  }

  #align(source: string): { lines: number[]; kept: number } {
    let known = this.#bySource.get(source);
    if (!known) {
      const linesOf = ({ program }: SessionProgram, path: string): string[] =>
        withoutComments(program.text(path) ?? "")
          .split("\n")
          .map((text) => text.trim());
      known = alignLines(linesOf(this.#old, source), linesOf(this.#new, this.#counterpart(source)));
      this.#bySource.set(source, known);
    }
    return known;
  }
}

const STRING_OR_COMMENT = /(["'`])(?:(?!\1)[^\\\n]|\\.){0,1000}\1|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;

/** Near enough for matching lines, each of which stays where it was. */
const withoutComments = (text: string): string =>
  text.replace(STRING_OR_COMMENT, (found, quote) => (quote ? found : found.replace(/.+/g, "")));

const isCode = (text: string): boolean => text !== "" && !text.startsWith("#");

function alignLines(before: string[], after: string[]): { lines: number[]; kept: number } {
  const changes = diffArrays(before, after, { timeout: DIFF_TIMEOUT_MS }) ?? [];
  const lines: number[] = [];
  let [next, kept] = [1, 0];
  for (const [at, { value, added, removed }] of changes.entries()) {
    if (removed) {
      // An edited line is paired with the code, not the comments, that replaced it.
      const replacement = changes[at + 1]?.added ? (changes[at + 1]?.value ?? []) : [];
      const code = replacement.flatMap((text, offset) => (isCode(text) ? [next + offset] : []));
      for (const text of value)
        lines.push((isCode(text) ? code.shift() : code[0]) ?? next + replacement.length);
      continue;
    }
    if (!added) {
      for (const offset of value.keys()) lines.push(next + offset);
      kept += value.filter(hasWords).length;
    }
    next += value.length;
  }
  for (const [from, to] of matchBlocks(before, after)) lines[from] = to + 1;
  const total = before.filter(hasWords).length;
  return { lines, kept: total === 0 ? 1 : kept / total };
}

/**
 * A diff takes a moved block for a removal. As in Heckel's algorithm, a line that each version has
 * once is the same line wherever it is, and so are its neighbours for as long as they are equal.
 */
function matchBlocks(before: string[], after: string[]): Map<number, number> {
  const [from = [], to = []] = [before, after].map((lines) =>
    lines.flatMap((text, index) => (isCode(text) ? [{ text, index }] : [])),
  );
  const [onceBefore, onceAfter] = [from, to].map((lines) => {
    const places = new Map<string, number | undefined>();
    for (const [at, { text }] of lines.entries())
      places.set(text, places.has(text) ? undefined : at);
    return places;
  });
  const matches = new Map<number, number>();
  for (const [text, at] of onceBefore ?? []) {
    const now = onceAfter?.get(text);
    if (at !== undefined && now !== undefined) matches.set(at, now);
  }
  const taken = new Set(matches.values());
  for (const step of [1, -1]) {
    // A Map's iteration reaches the entries that are added on the way.
    for (const [at, now] of matches) {
      const isFree = !matches.has(at + step) && !taken.has(now + step);
      if (!isFree || !from[at + step] || from[at + step]?.text !== to[now + step]?.text) continue;
      matches.set(at + step, now + step);
      taken.add(now + step);
    }
  }
  return new Map([...matches].map(([at, now]) => [from[at]?.index ?? 0, to[now]?.index ?? 0]));
}

const hasWords = (text: string): boolean => /\w/.test(text);
