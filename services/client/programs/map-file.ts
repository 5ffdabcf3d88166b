// Finds and reads a script's source map.
import { dirname, resolve } from "node:path";
import { unescape } from "node:querystring";
import { limits } from "../../../protocols/limits.js";
import { parseSourceMap } from "../../../protocols/text/source-map.js";
import { decodeText } from "../../../protocols/text/decode.js";
import type { Workspace } from "../workspace.js";
import { isOnDisk, readProgramFile, type MapFile, type ProgramFile } from "./program-file.js";
import { spellingsOf } from "./source-paths.js";

/** `missing` is the map that the script names, when that cannot be had. */
export async function readMap(
  workspace: Workspace,
  script: ProgramFile,
  given?: string,
): Promise<{ map?: MapFile; missing?: string }> {
  const url = mapUrlIn(decodeText(script.bytes, script.path));
  if (given === undefined && url?.startsWith("data:")) return { map: inlineMap(script, url) };

  const path = given ?? (await findMapFile(workspace, script, url));
  if (path === undefined) return url === undefined ? {} : { missing: url };
  const { bytes, ...file } = await readProgramFile(workspace, path, limits.sourceMapBytes);
  return { map: { ...file, sections: parseSourceMap(decodeText(bytes, file.path), file.path) } };
}

/** The last such comment counts: a bundle may hold those of its parts. */
function mapUrlIn(script: string): string | undefined {
  // A match beside a quote is a string in the code and not a comment.
  const comments = script.matchAll(/(?<![^\s;})])\/[/*][#@] ?sourceMappingURL=([^\n]*)/g);
  const url = [...comments].at(-1)?.[1]?.replace("*/", "").trim();
  return url && !/["`]/.test(url) ? url : undefined;
}

function inlineMap({ path, modifiedMs }: ProgramFile, url: string): MapFile {
  const comma = url.indexOf(",");
  const data = url.slice(comma + 1);
  const isBase64 = url.slice(0, comma).endsWith(";base64");
  const text = isBase64 ? Buffer.from(data, "base64").toString() : unescape(data);
  return { path, modifiedMs, sections: parseSourceMap(text, `in ${path}`) };
}

async function findMapFile(
  { disk }: Workspace,
  script: ProgramFile,
  url: string | undefined,
): Promise<string | undefined> {
  if (!isOnDisk(script)) return undefined;
  const named = url === undefined ? [] : spellingsOf(url);
  // A build that renames x.js to x.ajs often leaves the comment as it was.
  const places = [
    ...named.map((name) => resolve(dirname(script.path), name)),
    `${script.path}.map`,
  ];
  for (const place of places) if (await disk.hasFile(place)) return place;
  return undefined;
}
