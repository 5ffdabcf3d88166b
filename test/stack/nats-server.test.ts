import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter } from "node:path";
import { serverConfig } from "../../services/cli/nats/config.js";
import { findNatsServer } from "../../services/cli/nats/locate.js";
import {
  distributionPackage,
  obtainNatsServer,
  officialRelease,
  RELEASE,
  releaseName,
} from "../../services/cli/nats/obtain.js";
import { describeWith, program, which } from "../rigs/needs.js";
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
  test("looks at SCOPEBUS_NATS_SERVER, then PATH, then sbin, then the cache", async () => {
    const env: NodeJS.ProcessEnv = { PATH: temp.at("bin") };
    const found = async () => (await findNatsServer(env, [temp.at("sbin")]))?.version;
    expect(await found()).toBeUndefined();
    standIn("home/cache", "2.10.1");
    expect(await found()).toBe("2.10.1");
    standIn("sbin", "2.10.2");
    expect(await found()).toBe("2.10.2");
    standIn("bin", "2.10.3");
    expect(await found()).toBe("2.10.3");
    env.SCOPEBUS_NATS_SERVER = standIn("named", "2.10.4");
    expect(await found()).toBe("2.10.4");
  });

  test("passes over one that is too old, unless that one was named", async () => {
    const old = standIn("old", "2.1.9");
    const PATH = [temp.at("old"), temp.at("new")].join(delimiter);
    const path = standIn("new", "2.11.0");
    expect(await findNatsServer({ PATH }, [])).toEqual({ path, version: "2.11.0" });
    await expect(findNatsServer({ PATH, SCOPEBUS_NATS_SERVER: old })).rejects.toMatchObject({
      code: "SETUP_FAILED",
      message: expect.stringContaining("2.1.9 is too old"),
    });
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

  test("is checked, unpacked and found in the cache from then on", async () => {
    const obtained = await obtain();
    expect(obtained.version).toBe(RELEASE.slice(1));
    expect(await findNatsServer({}, [])).toEqual(obtained);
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
      remedy: expect.stringContaining("apt install nats-server"),
    });
    expect(cached()).toEqual([]);
  });

  test("is tried when an earlier source fails", async () => {
    const broken = { name: "broken", fetchInto: () => Promise.reject(new Error("no")) };
    expect((await obtain([broken, source()])).version).toBe(RELEASE.slice(1));
  });

  test("is named as the project names its builds", () => {
    expect(releaseName("win32", "x64")).toBe(`nats-server-${RELEASE}-windows-amd64`);
    expect(releaseName("darwin", "arm64")).toBe(`nats-server-${RELEASE}-darwin-arm64`);
  });
});

describeWith([program("apt-get", "use Debian or Ubuntu")], "the distribution's package", () => {
  test("is unpacked into the cache without being installed, and serves a stack", async () => {
    const { path } = await obtainNatsServer([distributionPackage], () => undefined);
    expect(path).toBe(temp.at("home/cache/nats-server"));
    await (await startStack({ env: { SCOPEBUS_NATS_SERVER: path } })).stop();
  });
});

describeWith([program("nats-server-2.10", "run .ci/setup/stack.sh")], "nats-server 2.10", () => {
  test("is told to fsync every write", async () => {
    const stack = await startStack({ env: { SCOPEBUS_NATS_SERVER: which("nats-server-2.10") } });
    const config = readFileSync(`${stack.home}/stack-nats.conf`, "utf8");
    await stack.stop();
    expect(config).toContain("sync_interval: always");
  });
});

test("a Windows path is written so that nats-server reads it back", () => {
  const trust = { operator: "o", systemAccount: "A", accounts: {} };
  const config = serverConfig({
    trust,
    host: "127.0.0.1",
    port: 1,
    folder: "C:\\Users\\Иван",
    fsync: false,
  });
  expect(config).toContain('store_dir: "C:\\\\Users\\\\Иван"');
});
