// Gets a nats-server into our cache, with no root and no compiler.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { MiB } from "../../../protocols/limits.js";
import { privateFolder } from "../home.js";
import {
  cachedNatsServer,
  findNatsServer,
  inspectNatsServer,
  INSTALL_HINT,
  NATS_FILE,
  type NatsProgram,
} from "./locate.js";

export const RELEASE = "v2.10.27";
const RELEASES_URL = "https://github.com/nats-io/nats-server/releases/download";
const FETCH_TIMEOUT_MS = 120_000;
const DOWNLOAD_BYTES = 64 * MiB;

export interface Source {
  name: string;
  /** Unpacks into an empty folder, and gives the program's path there. */
  fetchInto(folder: string): Promise<string>;
}

const run = (program: string, args: string[], cwd: string): Promise<unknown> =>
  promisify(execFile)(program, args, { cwd, timeout: FETCH_TIMEOUT_MS, windowsHide: true });

/** apt checks the package against the distribution's signed index. */
export const distributionPackage: Source = {
  name: "the distribution's package",
  async fetchInto(folder) {
    const download = (options: string[]): Promise<unknown> =>
      run("apt-get", [...options, "download", "nats-server"], folder);
    await download([]).catch(async () => {
      // The system's package lists are missing or stale, and only root may renew those.
      const [lists, cache] = [join(folder, "lists"), privateFolder(join(folder, "cache"))];
      privateFolder(join(lists, "partial"));
      const own = ["-o", `Dir::State::lists=${lists}`, "-o", `Dir::Cache=${cache}`];
      await run("apt-get", [...own, "update"], folder);
      await download(own);
    });
    const archive = readdirSync(folder).find((file) => file.endsWith(".deb")) ?? "nats-server.deb";
    await run("dpkg", ["-x", archive, "."], folder);
    const inSbin = join(folder, "usr/sbin", NATS_FILE);
    return existsSync(inSbin) ? inSbin : join(folder, "usr/bin", NATS_FILE);
  },
};

/** The name of this machine's build, as the project's releases have it. */
export function releaseName(
  platform: string = process.platform,
  arch: string = process.arch,
): string {
  const goArch = { x64: "amd64", ia32: "386", arm: "arm7", ppc64: "ppc64le" }[arch] ?? arch;
  return `nats-server-${RELEASE}-${platform === "win32" ? "windows" : platform}-${goArch}`;
}

export const officialRelease = (releasesUrl: string): Source => ({
  name: `the ${RELEASE} release at ${releasesUrl}`,
  async fetchInto(folder) {
    const file = `${releaseName()}.${process.platform === "win32" ? "zip" : "tar.gz"}`;
    const base = `${releasesUrl.replace(/\/$/, "")}/${RELEASE}`;
    const sums = (await download(`${base}/SHA256SUMS`)).toString().split("\n");
    const expected = sums
      .map((line) => line.trim().split(/\s+\*?/))
      .find(([, name]) => name === file)?.[0];
    if (expected === undefined) throw new Error(`SHA256SUMS does not list ${file}`);
    const archive = await download(`${base}/${file}`);
    if (createHash("sha256").update(archive).digest("hex") !== expected) {
      throw new Error(`${file} does not match its checksum`);
    }
    writeFileSync(join(folder, file), archive);
    // Windows's own tar reads zip files; the one that Git puts on PATH does not.
    const tar =
      process.platform === "win32" ? join(process.env.SystemRoot ?? "", "System32/tar.exe") : "tar";
    await run(tar, ["-xf", file], folder);
    return join(folder, releaseName(), NATS_FILE);
  },
});

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  if (!response.ok || !response.body) throw new Error(`${url} gave HTTP ${response.status}`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > DOWNLOAD_BYTES) throw new Error(`${url} is too large`);
  }
  return Buffer.concat(chunks);
}

function isDebianOrUbuntu(): boolean {
  const file = "/etc/os-release";
  return existsSync(file) && /^ID(_LIKE)?=.*\b(debian|ubuntu)\b/m.test(readFileSync(file, "utf8"));
}

function usualSources(): Source[] {
  const mirror = process.env.SCOPEBUS_NATS_MIRROR;
  if (mirror) return [officialRelease(mirror)];
  return [...(isDebianOrUbuntu() ? [distributionPackage] : []), officialRelease(RELEASES_URL)];
}

/** From the first source that yields a program that runs. Nothing else reaches the cache. */
export async function obtainNatsServer(
  sources: Source[],
  tell: (news: string) => void,
): Promise<NatsProgram> {
  const path = cachedNatsServer();
  const failures: string[] = [];
  for (const source of sources) {
    tell(`nats-server is not installed; getting ${source.name}...`);
    const folder = mkdtempSync(join(privateFolder(dirname(path)), "download-"));
    try {
      const fetched = await source.fetchInto(folder);
      chmodSync(fetched, 0o755);
      const { version } = await inspectNatsServer(fetched);
      renameSync(fetched, path);
      return { path, version };
    } catch (error) {
      failures.push(`${source.name}: ${messageOf(error).trim().replaceAll("\n", " ")}`);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
  const message = `nats-server is not installed, and could not be obtained (${failures.join("; ")}).`;
  throw new BrokerError("SETUP_FAILED", message, { remedy: INSTALL_HINT });
}

export const provideNatsServer = async (): Promise<NatsProgram> =>
  (await findNatsServer()) ?? obtainNatsServer(usualSources(), console.error);
