import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { benchConfig } from "../../native-worker/config.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { z } from "zod";

const read = (file: string) => readFileSync(join(packageRoot, file), "utf8");
const exists = (file: string) => existsSync(join(packageRoot, file));
const prose = (page: string) => read(page).replace(/^```[^]*?^```/gm, "");
const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, it]) => it);

const files = execFileSync("git", ["ls-files", ":!test/fixtures"], { cwd: packageRoot })
  .toString()
  .split("\n")
  .filter((file) => file !== "" && exists(file));
const pages = files.filter((file) => file.endsWith(".md"));

/** As GitHub makes them from the headings. */
const anchorsOf = (page: string) =>
  found(prose(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function resolves(page: string, link: string) {
  const [path, anchor] = link.split("#");
  const target = path === "" ? page : join(dirname(page), path);
  return exists(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test.each(pages)("every relative link in %s resolves", (page) => {
  const links = found(prose(page), /\]\((?!https?:)([^)]+)\)/g);
  expect(links.filter((link) => !resolves(page, link))).toEqual([]);
});

test("every page that the source names exists", () => {
  const named = files.flatMap((file) => found(read(file), /\b(docs\/[\w-]+\.md)\b/g));
  expect(named).toContain("docs/com.md");
  expect(named.filter((page) => !exists(page))).toEqual([]);
});

test.each(["CONTRIBUTING.md", "docs/architecture.md"])("every path in %s exists", (page) => {
  const paths = found(
    prose(page),
    /`((?:protocols|statecharts|services|native-worker|scripts|test)\/[a-z\d./-]*)`/g,
  );
  expect(paths).not.toEqual([]);
  expect(paths.filter((path) => !exists(path))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const manual = pages.filter((page) => page.startsWith("docs/"));
  expect(manual.filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});

test("the page on the bench's configuration has every key", () => {
  const keysOf = ({ properties = {}, additionalProperties }: any): string[] => [
    ...Object.entries(properties).flatMap(([key, schema]) => [key, ...keysOf(schema)]),
    ...(additionalProperties ? keysOf(additionalProperties) : []),
  ];
  const keys = keysOf(z.toJSONSchema(benchConfig, { io: "input" }));
  expect(keys).toContain("allowRawScpi");
  expect(keys.filter((key) => !read("docs/bench.md").includes(`\`${key}\``))).toEqual([]);
});
