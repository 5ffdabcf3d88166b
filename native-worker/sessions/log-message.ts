const QUOTED = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/;
/** With the hex digits after it, which C would read as more of its escape. */
const BRACE = /[{}][\da-f]*/gi;

const asEscapes = (text: string): string =>
  text.replace(/./g, (char) => `\\x${char.charCodeAt(0).toString(16)}`);

/**
 * Debuggers find the end of a logpoint's `{expression}` by counting braces, even in a string.
 * A string's unmatched braces are therefore written as escapes, which mean the same to a script.
 */
export function withBracesEscaped(logMessage: string): string {
  let [escaped, depth] = ["", 0];
  for (let at = 0; at < logMessage.length;) {
    const quoted = depth > 0 ? QUOTED.exec(logMessage.slice(at))?.[0] : undefined;
    const piece = quoted ?? logMessage.charAt(at);
    at += piece.length;
    if (piece === "{") depth++;
    if (piece === "}" && depth > 0) depth--;
    const isUnmatched = quoted !== undefined && /[{}]/.test(quoted.replace(/\{[^{}]*\}/g, ""));
    escaped += isUnmatched ? piece.replace(BRACE, asEscapes) : piece;
  }
  return escaped;
}
