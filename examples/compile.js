import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { transformSync } from "@swc/core";

/**
 * Compiles one TypeScript file to the ES3 that JScript runs, with its source map beside it.
 * @param {string} source
 * @param {string} script
 */
export function compile(source, script) {
  const { code, map = "" } = transformSync(readFileSync(source, "utf8"), {
    swcrc: false,
    isModule: false,
    sourceMaps: true,
    sourceFileName: relative(dirname(script), source).replaceAll("\\", "/"),
    jsc: { parser: { syntax: "typescript" }, target: "es3", loose: true },
  });
  mkdirSync(dirname(script), { recursive: true });
  writeFileSync(script, `${code}//# sourceMappingURL=${basename(script)}.map\n`);
  writeFileSync(`${script}.map`, map);
}
