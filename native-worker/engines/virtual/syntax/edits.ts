/** Text that takes the place of as many characters, or of `length` of them. */
export interface Edit {
  at: number;
  text: string;
  length?: number;
}

export function overwrite(source: string, edits: readonly Edit[]): string {
  let result = "";
  let done = 0;
  for (const { at, text, length = text.length } of edits.toSorted((a, b) => a.at - b.at)) {
    result += source.slice(done, at) + text;
    done = at + length;
  }
  return result + source.slice(done);
}

/** Spaces of the same shape. */
export const blank = (text: string): string => text.replace(/[^\n]/g, " ");
