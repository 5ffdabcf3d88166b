// JScript's conditional compilation, which other engines take for comments. Directives, and the
// branches that are not taken, are blanked where they stand.
import { runInNewContext } from "node:vm";
import { tokenizer } from "acorn";
import { blank, overwrite, type Edit } from "./edits.js";
import { SyntaxFault } from "./fault.js";

const NAME = String.raw`@[A-Za-z_]\w*`;
const GROUP = String.raw`\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`;
const TERM = String.raw`[-!]?(?:${GROUP}|${NAME}|[\w.]+)`;
const directive = new RegExp(
  String.raw`(?:/[*/])?@(?:(cc_on|else|end)\b|(if|elif)\s*(${GROUP})|set\s+(${NAME})\s*=\s*(${TERM}))` +
    String.raw`|@\*/|(?:/\*)?(${NAME})`,
  "y",
);

/** A variable that is not here is NaN, as in JScript. */
const predefined = { "@_jscript": true, "@_jscript_version": 5.8, "@_win32": true, "@_x86": true };

export function compileConditionals(text: string): string {
  return /@(cc_on|if\s*\(|set\s+@)/.test(text) ? new Preprocessor(text).run() : text;
}

class Preprocessor {
  readonly #text: string;
  readonly #edits: Edit[] = [];
  readonly #variables = new Map<string, unknown>(Object.entries(predefined));
  /** The open `@if`s: whether each is in its chosen branch, and whether it has chosen. */
  readonly #branches: { active: boolean; decided: boolean }[] = [];
  #isOn = false;

  constructor(text: string) {
    this.#text = text;
  }

  run(): string {
    for (let at = 0; at < this.#text.length;) {
      const found = this.#nextDirective(at);
      const end = found?.index ?? this.#text.length;
      if (!this.#isActive) this.#replace(at, end, "");
      if (!found) break;
      at = end + found[0].length;
      this.#replace(end, at, this.#obey(found));
    }
    if (this.#branches.length > 0) throw new SyntaxFault(this.#text.length, "An @if has no @end.");
    return overwrite(this.#text, this.#edits);
  }

  get #isActive(): boolean {
    return this.#branches.every(({ active }) => active);
  }

  /** Gives the text that takes the directive's place. */
  #obey({ 1: word, 2: test, 3: condition, 4: name, 5: value, 6: use, index }: RegExpExecArray) {
    this.#isOn = true;
    if (use) return this.#isActive ? String(this.#variables.get(use) ?? NaN) : "";
    if (name && value && this.#isActive) this.#variables.set(name, this.#evaluate(value, index));
    if (test === "if") this.#branches.push({ active: false, decided: false });
    if (!test && word !== "else" && word !== "end") return "";

    const branch = word === "end" ? this.#branches.pop() : this.#branches.at(-1);
    if (!branch) throw new SyntaxFault(index, `@${word ?? test} has no @if.`);
    branch.active = !branch.decided && (!condition || !!this.#evaluate(condition, index));
    branch.decided ||= branch.active;
    return "";
  }

  #evaluate(expression: string, at: number): unknown {
    const literal = expression.replace(
      new RegExp(NAME, "g"),
      (name) => `(${String(this.#variables.get(name) ?? NaN)})`,
    );
    const refusal = new SyntaxFault(
      at,
      `${expression} is not a conditional compilation expression.`,
    );
    // Only numbers, Booleans and operators get as far as being run.
    if (!/^(true|false|NaN|0x[\da-f]+|[\d\s.()!~*/%+\-<>=&^|])*$/i.test(literal)) throw refusal;
    try {
      return runInNewContext(literal, {}, { timeout: 1000 });
    } catch {
      throw refusal;
    }
  }

  #replace(start: number, end: number, text: string): void {
    const old = this.#text.slice(start, end);
    if (text.length > old.length) {
      throw new SyntaxFault(
        start,
        `The virtual engine needs a longer name than ${old} to hold ${text}.`,
      );
    }
    this.#edits.push({ at: start, text: text + blank(old).slice(text.length) });
  }

  /** Reads tokens from `from`, so that an @ in a string or in a plain comment is passed over. */
  #nextDirective(from: number): RegExpExecArray | undefined {
    let found: RegExpExecArray | undefined;
    const look = (at: number): void => {
      directive.lastIndex = from + at;
      const match = directive.exec(this.#text);
      const isUnknown = match?.[6] !== undefined && !this.#variables.has(match[6]);
      // `/*@license … */` is a comment, and so is `/*@_win32 … @*/` until compilation is on.
      const isComment = match?.[0].startsWith("/") && match[6] && (isUnknown || !this.#isOn);
      if (match && !isComment) found ??= match;
    };
    const onComment = (_block: boolean, _text: string, start: number): void => look(start);
    try {
      const tokens = tokenizer(this.#text.slice(from), { ecmaVersion: 3, onComment });
      while (!found && tokens.getToken().type.label !== "eof");
    } catch (thrown) {
      // An @ is no token. Any other fault is left for the parser to report.
      look(SyntaxFault.from(thrown).offset);
    }
    return found;
  }
}
