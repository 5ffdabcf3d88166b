// A store in which files had one name each, and no owners.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { handleOf } from "../../protocols/wire/file-transfer.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { eventually } from "../audit/rig.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { nameFor, restartLater, storedFiles } from "./rig.js";

let stack: Stack;
let tokens: Record<string, string>;
let handles: Record<string, string>;

beforeAll(async () => {
  stack = await startStack({
    async prepare({ home }) {
      mkdirSync(home, { mode: 0o700 });
      const fixture = `${packageRoot}/test/fixtures/shared-names/home.tar.gz`;
      execFileSync("tar", ["-xzf", fixture, "-C", home]);
    },
  });
  ({ tokens, handles } = JSON.parse(readFileSync(`${stack.home}/known.json`, "utf8")));
});
afterAll(() => stack.stop());

async function namesFor(token: string) {
  const client = await stack.connect({ token });
  const names = await Promise.all(Object.values(handles).map((handle) => nameFor(client, handle)));
  return names.filter(Boolean);
}

const ALL = ["ada.ajs", "wave.csv", "scope.png", "stray.csv"];

test("files go to those whom the log shows to have used or seen them, by the log's names", async () => {
  expect(await namesFor(tokens.ada)).toEqual(ALL);
  expect(await namesFor(tokens.cy)).toEqual(ALL);
  expect(await namesFor(tokens.bo)).toEqual(["stray.csv"]);
});

test("a file whose owner the log does not tell is not for users who come later", async () => {
  expect(await namesFor(await stack.addUser("new", "viewer"))).toEqual(ALL.slice(0, 3));
});

test("an old killed upload goes, and every file stays whole", async () => {
  await restartLater(stack, 120);
  // A manifest and a chunk each, and the manifest that renamed the script.
  await eventually(async () => (await storedFiles(stack)).messages === 2 * ALL.length + 1);
  const { files } = await stack.connect({ token: tokens.ada });
  for (const handle of Object.values(handles))
    expect(await handleOf([await files.getBytes(handle)])).toBe(handle);
});
