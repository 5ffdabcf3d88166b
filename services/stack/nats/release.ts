// nats-server as its makers release it.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MiB } from "../../../protocols/limits.js";
import { NATS_FILE } from "./locate.js";
import { FETCH_TIMEOUT_MS, run, type Source } from "./source.js";

export const RELEASE = "v2.15.1";
export const RELEASES_URL = "https://github.com/nats-io/nats-server/releases/download";
const DOWNLOAD_BYTES = 64 * MiB;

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
