import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter } from "node:path";
import { builtFile } from "../../protocols/runtime/installation.js";
import { serverConfig } from "../../services/stack/nats/config.js";
import { debianMirrors, debianPackage } from "../../services/stack/nats/debian.js";
import { findNatsServer } from "../../services/stack/nats/locate.js";
import { obtainNatsServer } from "../../services/stack/nats/obtain.js";
import { officialRelease, RELEASE, releaseName } from "../../services/stack/nats/release.js";
import { cleanEnv, Process } from "../rigs/cli.js";
import { describeWith } from "../rigs/needs.js";
import { startStack } from "../rigs/stack.js";
import { TempFolder } from "../rigs/temp.js";

let temp: TempFolder;
beforeEach(() => {
  temp = new TempFolder();
  process.env.SCOPEBUS_HOME = temp.at("home");
});
afterEach(() => temp.remove());

/** A program that only gives its version. */
function standIn(folder: string, version: string) {
  const path = temp.write(`${folder}/nats-server`, `#!/bin/sh\necho "nats-server: v${version}"\n`);
  chmodSync(path, 0o755);
  return path;
}

describe("finding nats-server", () => {
  const found = async (env = {}) =>
    (
      await findNatsServer(
        { PATH: [temp.at("first"), temp.at("second")].join(delimiter), ...env },
        [temp.at("cache")],
      )
    )?.version;

  test("takes the newest, wherever it is", async () => {
    standIn("first", "2.14.9");
    standIn("second", "2.14.10");
    expect(await found()).toBe("2.14.10");
    standIn("cache", "2.15.0");
    expect(await found()).toBe("2.15.0");
  });

  test.each(["2.9.10", "2.10.27", "2.12.4", "3.0.0"])("never takes %s unasked", async (version) => {
    for (const folder of ["first", "cache"]) standIn(folder, version);
    expect(await found()).toBeUndefined();
  });

  test("takes the one that is named, if it can sync", async () => {
    standIn("first", "2.15.1");
    expect(await found({ SCOPEBUS_NATS_SERVER: standIn("named", "2.10.27") })).toBe("2.10.27");
    await expect(found({ SCOPEBUS_NATS_SERVER: standIn("named", "2.9.10") })).rejects.toMatchObject(
      {
        code: "SETUP_FAILED",
        message: expect.stringContaining("2.9.10 never syncs"),
      },
    );
  });
});

describe("the official release, from a mirror", () => {
  const file = `${releaseName()}.tar.gz`;
  const served = new Map<string, string | Buffer>();
  const mirror = createServer(({ url }, response) =>
    response.writeHead(served.has(url) ? 200 : 404).end(served.get(url)),
  );
  const source = () =>
    officialRelease(`http://127.0.0.1:${(mirror.address() as AddressInfo).port}/`);
  const obtain = (sources = [source()]) => obtainNatsServer(sources, () => undefined);
  const cached = () => readdirSync(temp.at("home/cache"));

  beforeAll(() => once(mirror.listen(0, "127.0.0.1"), "listening"));
  afterAll(() => void mirror.close());
  beforeEach(() => {
    standIn(releaseName(), RELEASE.slice(1));
    const archive = execFileSync("tar", ["-czf", "-", releaseName()], { cwd: temp.path });
    const sum = createHash("sha256").update(archive).digest("hex");
    served.set(`/${RELEASE}/${file}`, archive);
    served.set(`/${RELEASE}/SHA256SUMS`, `${"0".repeat(64)}  other.zip\n${sum}  ${file}\n`);
  });

  test("is found in the cache once it has been obtained", async () => {
    const obtained = await obtain();
    expect(obtained.version).toBe(RELEASE.slice(1));
    expect(await findNatsServer({})).toEqual(obtained);
    expect(cached()).toEqual(["nats-server"]);
  });

  test.each([
    [
      "was altered",
      () => served.set(`/${RELEASE}/${file}`, "something else"),
      /does not match its checksum/,
    ],
    ["is not listed", () => served.set(`/${RELEASE}/SHA256SUMS`, ""), /does not list/],
    ["has no checksums", () => served.delete(`/${RELEASE}/SHA256SUMS`), /HTTP 404/],
  ])("is refused if it %s, with how to install one", async (_what, spoil, why) => {
    spoil();
    await expect(obtain()).rejects.toMatchObject({
      code: "SETUP_FAILED",
      message: expect.stringMatching(why),
      remedy: expect.stringContaining("SCOPEBUS_NATS_SERVER"),
    });
    expect(cached()).toEqual([]);
  });

  test("is tried when an earlier source fails", async () => {
    const broken = { name: "broken", fetchInto: () => Promise.reject(new Error("no")) };
    expect((await obtain([broken, source()])).version).toBe(RELEASE.slice(1));
  });

  test("takes the place of an old server in the cache", async () => {
    const path = standIn("home/cache", "2.10.27");
    await obtain();
    expect(await findNatsServer({})).toEqual({ path, version: RELEASE.slice(1) });
  });

  test.each(["2.10.27", "3.0.0"])("is tried when an earlier source has %s", async (version) => {
    const moved = { name: "moved", fetchInto: async () => standIn("moved", version) };
    expect((await obtain([moved, source()])).version).toBe(RELEASE.slice(1));
  });

  test("is named as the project names its builds", () => {
    expect(releaseName("win32", "x64")).toBe(`nats-server-${RELEASE}-windows-amd64`);
    expect(releaseName("darwin", "arm64")).toBe(`nats-server-${RELEASE}-darwin-arm64`);
  });
});

const debian = { what: "Debian's apt", present: debianMirrors().length > 0, install: "use Debian" };

describeWith([debian], "Debian's package", () => {
  test("serves a syncing stack from the cache, without being installed", async () => {
    const { path } = await obtainNatsServer(debianMirrors().map(debianPackage), () => undefined);
    expect(path).toBe(temp.at("home/cache/nats-server"));
    const stack = await startStack({ env: { SCOPEBUS_NATS_SERVER: path } });
    const config = readFileSync(`${stack.home}/stack-nats.conf`, "utf8");
    await stack.stop();
    expect(config).toContain("sync_interval: always");
  });

  test("is refused from a mirror that Debian did not sign, though the machine allows that", async () => {
    temp.write("mirror/dists/forky/Release", "Suite: forky\nComponents: main\n");
    const lax = 'Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";';
    const obtain = `
      import { debianPackage } from "${builtFile("services/stack/nats/debian.js")}";
      await debianPackage("file:${temp.at("mirror")}").fetchInto("${temp.at("download")}");`;
    const env = cleanEnv({ APT_CONFIG: temp.write("apt.conf", lax) });
    const { stderr } = await new Process(process.execPath, ["--input-type=module"], { env }).finish(
      obtain,
    );
    expect(stderr).toMatch(/E: The repository .* is not signed/);
  });
});

test("a Windows path is written so that nats-server reads it back", () => {
  const trust = { operator: "o", systemAccount: "A", accounts: {} };
  const config = serverConfig({
    trust,
    host: "127.0.0.1",
    port: 1,
    folder: "C:\\Users\\Иван",
  });
  expect(config).toContain('store_dir: "C:\\\\Users\\\\Иван"');
});
