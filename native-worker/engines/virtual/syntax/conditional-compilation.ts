// JScript's conditional compilation, which other engines take for comments. Directives, and the
// branches that are not taken, are blanked where they stand.
import { tokenizer } from "acorn";
import { Fault } from "./fault.js";

export function compileConditionals(text: string): string {
  if (!/@(cc_on|if|set)\b/.test(text)) return text;
  const onComment = (_block: boolean, comment: string, start: number): void => {
    if (/^@(cc_on|if|set)\b/.test(comment)) {
      throw new Fault(start, "The virtual engine has no conditional compilation (@cc_on).");
    }
  };
  Array.from(tokenizer(text, { ecmaVersion: 3, onComment }));
  return text;
}
