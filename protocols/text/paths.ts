// A path may have been written on another operating system than the one that reads it,
// so these functions work on text and never ask node:path.

export const isWindowsPath = (path: string): boolean => /^([A-Za-z]:|\\\\|\/\/)/.test(path);

export const withSlashes = (path: string): string => path.replaceAll("\\", "/");

export const baseName = (path: string): string => withSlashes(path).split("/").at(-1) ?? path;

/** The extension in lower case, with its dot; empty if there is none. */
export const extensionOf = (path: string): string =>
  /\.[^.]+$/.exec(baseName(path))?.[0].toLowerCase() ?? "";

/** A key that is equal for two spellings of one file. */
export function pathKey(path: string): string {
  const key = withSlashes(path).normalize("NFC");
  return isWindowsPath(path) ? key.toLowerCase() : key;
}

/** The known path that `wanted` means: itself, or the only one that ends the same way. */
export function matchPath(wanted: string, known: readonly string[]): string | undefined {
  const exact = known.find((path) => pathKey(path) === pathKey(wanted));
  if (exact !== undefined) return exact;
  const tail = `/${withSlashes(wanted).replace(/^\.\//, "").toLowerCase()}`;
  const similar = known.filter((path) => `/${withSlashes(path).toLowerCase()}`.endsWith(tail));
  return similar.length === 1 ? similar[0] : undefined;
}
