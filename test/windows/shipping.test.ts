// What `npm pack` gives a lab PC.
import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { describeWith } from "../rigs/needs.js";
import { TempFolder } from "../rigs/temp.js";
import { windowsPath, Wine, wineStartMs } from "../rigs/wine.js";
import { labPcNeeds } from "./rigs/lab-pc.js";

const run = promisify(execFile);

describeWith(labPcNeeds, "the tarball", () => {
  const temp = new TempFolder();
  const packed = (path: string) => temp.at("package", path);
  let wine: Wine;
  let inGit: string[];
  const scopebus = (...args: string[]) =>
    wine.node([windowsPath(packed("dist/services/cli/main.js")), ...args]);

  // Packing builds dist/ again, so it is done in a copy, which shares our compiled objects.
  beforeAll(async () => {
    const listing = await run("git", ["ls-files", "-zco", "--exclude-standard"], {
      cwd: packageRoot,
    });
    inGit = listing.stdout
      .split("\0")
      .filter((file) => file && existsSync(join(packageRoot, file)));
    for (const file of inGit) cpSync(join(packageRoot, file), temp.at("checkout", file));
    mkdirSync(join(packageRoot, ".cache/mingw"), { recursive: true });
    mkdirSync(temp.at("checkout/.cache"));
    for (const shared of ["node_modules", ".cache/mingw"])
      symlinkSync(join(packageRoot, shared), temp.at("checkout", shared));

    await run("npm", ["pack", "--pack-destination", temp.path], { cwd: temp.at("checkout") });
    await run("sh", ["-c", "tar -xzf scopebus-*.tgz"], { cwd: temp.path });
    symlinkSync(join(packageRoot, "node_modules"), packed("node_modules"));
    wine = await Wine.start();
  }, 2 * wineStartMs);
  afterAll(async () => {
    await wine?.stop();
    temp.remove();
  });

  test("has an addon that works on Windows, though git has none", async () => {
    expect(inGit.filter((file) => /\.(node|exe|dll)$/.test(file))).toEqual([]);
    expect((await scopebus("com", "probe", "Scripting.Dictionary")).stdout).toContain(
      "Members: IDictionary",
    );
    expect((await scopebus("com", "check", "oscilloscope-v5")).stderr).toContain("is not finished");
  });

  test("can be compiled on request only", () => {
    const [{ sources }] = JSON.parse(
      readFileSync(packed("native-worker/addon/binding.gyp"), "utf8"),
    ).targets;
    const shipped = readdirSync(packed("native-worker/addon/src")).filter((name) =>
      name.endsWith(".cc"),
    );
    expect(sources).toEqual(shipped.map((name) => `src/${name}`));

    const { scripts, gypfile } = JSON.parse(readFileSync(packed("package.json"), "utf8"));
    expect(readdirSync(packed("")).filter((name) => name.endsWith(".gyp"))).toEqual([]);
    expect(
      [gypfile, scripts.preinstall, scripts.install, scripts.postinstall].filter(Boolean),
    ).toEqual([]);
  });

  test("without its addon, says how to get one", async () => {
    rmSync(packed("native-worker/addon/prebuilt"), { recursive: true });
    const { stderr } = await scopebus("com", "probe", "Scripting.Dictionary");
    expect(stderr).toMatch(/addon did not load.*\[SETUP_FAILED\][^]*node-gyp rebuild/);
  });
});
