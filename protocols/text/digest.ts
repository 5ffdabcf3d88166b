/** FNV-1a over a text's code units: enough to notice that a re-run printed something else. */
export function digestOf(text: string): number {
  let digest = 0x811c9dc5;
  for (let at = 0; at < text.length; at++)
    digest = Math.imul(digest ^ text.charCodeAt(at), 0x1000193);
  return digest >>> 0;
}
