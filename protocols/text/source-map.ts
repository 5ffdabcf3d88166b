// The JSON of a version 3 source map, as client and broker both read it.
import { z } from "zod";
import { BrokerError } from "../errors.js";
import { describeIssues } from "../runtime/json.js";

const version = z.literal(3);

const plainMap = z.object({
  version,
  sourceRoot: z.string().nullish(),
  sources: z.array(z.string().nullable()),
  sourcesContent: z.array(z.string().nullable()).nullish(),
  names: z.array(z.string()).default([]),
  mappings: z.string().regex(/^[A-Za-z0-9+/,;]*$/, "holds something other than base64"),
});

/** Here, as in the file, lines and columns start at 0. */
const offset = z.object({ line: z.int().min(0), column: z.int().min(0) });
const indexedMap = z.object({ version, sections: z.array(z.object({ offset, map: plainMap })) });

export type MapSection = z.infer<typeof indexedMap>["sections"][number];

export const brokenMap = (name: string, why: string, cause?: unknown): BrokerError =>
  new BrokerError("BAD_FILE", `The source map ${name} is broken: ${why}.`, {
    remedy: "Build the script again; or remove the map, and launch the generated script itself.",
    cause,
  });

/** A plain map is given as one section. */
export function parseSourceMap(text: string, name: string): MapSection[] {
  let json: unknown;
  try {
    // A map served to browsers may begin with this guard line.
    json = JSON.parse(text.replace(/^\)\]\}'.*\n/, ""));
  } catch (cause) {
    throw brokenMap(name, "it is not JSON", cause);
  }
  const isIndexed = typeof json === "object" && json !== null && "sections" in json;
  const parsed = (isIndexed ? indexedMap : plainMap).safeParse(json);
  if (!parsed.success) throw brokenMap(name, describeIssues(parsed.error));
  if ("sections" in parsed.data) return parsed.data.sections;
  return [{ offset: { line: 0, column: 0 }, map: parsed.data }];
}

export function serializeSourceMap(sections: MapSection[]): string {
  const [first] = sections;
  const isPlain = sections.length === 1 && first?.offset.line === 0 && first.offset.column === 0;
  return JSON.stringify(isPlain ? first.map : { version: 3, sections });
}
