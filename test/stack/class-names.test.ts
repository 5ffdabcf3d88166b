import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";

const sources = ["protocols", "statecharts", "services", "native-worker"].flatMap((folder) =>
  readdirSync(join(packageRoot, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name)),
);

// One name for two things sends a search, or an editor's import, to the wrong one.
test("no two exported classes share a name", () => {
  const filesByName = new Map<string, string[]>();
  for (const file of sources) {
    const text = readFileSync(join(packageRoot, file), "utf8");
    for (const [, name] of text.matchAll(/^export (?:default |abstract )*class (\w+)/gm))
      filesByName.set(name, [...(filesByName.get(name) ?? []), file]);
  }
  expect(filesByName.has("BrokerError")).toBe(true);
  expect([...filesByName].filter(([, files]) => files.length > 1)).toEqual([]);
});
