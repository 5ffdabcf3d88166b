// Reads members out of a value's display text, such as `[1, 3, 4, 2]` or `{'gain': 10}`.
import type { Evaluation } from "../../../protocols/model/debug.js";

const QUOTED = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/.source;
const TOKENS = new RegExp(`${QUOTED}|[^"'()[\\]{},]+|.`, "gs");
/** A list or an object, after a class's name and a length if it has them. */
const OPENING = /^(?:[\w$]*\((?<length>\d+)\) (?=\[)|[\w$]+ (?=\{))?(?<bracket>[[({])/;
const KEYED = new RegExp(`^(?<key>${QUOTED}|[\\w$]+): ?(?<value>.+)$`, "s");
const PRIMITIVE = new RegExp(
  `^(?:${QUOTED}|-?(?:\\d[\\d.]*(?:e[+-]?\\d+)?|inf(?:inity)?|nan)|true|false|null|none|undefined)$`,
  "is",
);
/** Whatever else a class prints for itself may hold commas, and so hide where a member ends. */
const BRACKETED = /^[\w$.]* ?[[({].*[\])}]$/s;
const CUT_SHORT = /…|\.\.\./;

/** The member of `of` that `key` names, if its display text shows that member for certain. */
export function shownMember(of: Evaluation, key: string | number): Evaluation | undefined {
  const opening = OPENING.exec(of.result);
  if (!opening || /^str/i.test(of.type)) return undefined;
  const { members, isWhole } = split(of.result.slice(opening[0].length));
  const { bracket, length = isWhole ? members.length : undefined } = opening.groups ?? {};

  let shown: string | undefined;
  if (bracket === "{") shown = valueOfKey(members, key);
  else if (key === "length" && /array/i.test(of.type)) shown = length?.toString();
  else if (typeof key === "number" && members.slice(0, key).every(isValue)) shown = members[key];
  const isCutString = shown !== undefined && PRIMITIVE.test(shown) && CUT_SHORT.test(shown);
  return shown === undefined || !isValue(shown) || isCutString
    ? undefined
    : { result: shown, type: "" };
}

const isValue = (text: string): boolean => PRIMITIVE.test(text) || BRACKETED.test(text);

/** Python tells the key 1 from the key '1', and shows only a string key in quotes. */
function valueOfKey(members: string[], key: string | number): string | undefined {
  const bare = typeof key === "number" || !/^\d/.test(key) ? [String(key)] : [];
  const spellings = typeof key === "number" ? bare : [...bare, `'${key}'`, `"${key}"`];
  const pairs = members.map((member) => KEYED.exec(member)?.groups);
  return pairs.find((pair) => spellings.includes(pair?.key ?? ""))?.value;
}

/** The members after an opening bracket. One that the text breaks off in is left out. */
function split(text: string): { members: string[]; isWhole: boolean } {
  const members: string[] = [];
  let [member, depth] = ["", 0];
  for (const [token] of text.matchAll(TOKENS)) {
    if (token === '"' || token === "'") break;
    const closes = ")]}".includes(token);
    if (depth > 0 || !(closes || token === ",")) {
      member += token;
      depth += Number("([{".includes(token)) - Number(closes);
      continue;
    }
    if (!closes || member.trim() !== "") members.push(member.trim());
    if (closes) return { members, isWhole: members.every(isValue) };
    member = "";
  }
  return { members, isWhole: false };
}
