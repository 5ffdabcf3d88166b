import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { promisify } from "node:util";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import {
  compareVersions,
  CURRENT_SERVER,
  isAtLeast,
  OLDEST_SERVER,
} from "../../../protocols/transport/server-version.js";
import { inHome } from "../home.js";

export interface NatsProgram {
  path: string;
  version: string;
}

export const NATS_FILE = process.platform === "win32" ? "nats-server.exe" : "nats-server";
export const INSTALL_HINT =
  `Install nats-server ${CURRENT_SERVER} or later (a release from nats.io, or \`brew install nats-server\`) ` +
  "and put it on PATH, or set SCOPEBUS_NATS_SERVER to its path.";

/** Debian puts it in sbin, which is often not on a user's PATH. */
export const SBIN = ["/usr/local/sbin", "/usr/sbin", "/sbin"];

export const cacheFolder = (): string => inHome("cache");

/** A later major version may change what we rely on, so it too runs only where someone chose it. */
export const isCurrent = (version: string): boolean =>
  isAtLeast(version, CURRENT_SERVER) && !isAtLeast(version, "3");

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export async function inspectNatsServer(path: string): Promise<NatsProgram> {
  const unusable = (why: string): BrokerError =>
    new BrokerError("SETUP_FAILED", `${path} cannot be used: ${why}.`, { remedy: INSTALL_HINT });
  const options = { timeout: 20_000, windowsHide: true };
  const { stdout } = await promisify(execFile)(path, ["-v"], options).catch((error: unknown) => {
    throw unusable(messageOf(error).trim());
  });
  const version = /^nats-server: v(\S+)/.exec(stdout)?.[1];
  if (version === undefined) throw unusable("it is not nats-server");
  if (!isAtLeast(version, OLDEST_SERVER)) {
    throw unusable(`version ${version} never syncs to disk, so a power cut would lose events`);
  }
  return { path, version };
}

/** The one that SCOPEBUS_NATS_SERVER names; else the newest current one on PATH or in `folders`. */
export async function findNatsServer(
  { SCOPEBUS_NATS_SERVER: named, PATH = "" } = process.env,
  folders = [...SBIN, cacheFolder()],
): Promise<NatsProgram | undefined> {
  if (named) return inspectNatsServer(resolve(named));
  const places = [...PATH.split(delimiter).filter(Boolean), ...folders]
    .map((folder) => resolve(folder, NATS_FILE))
    .filter(isProgram);
  const found = await Promise.all(
    [...new Set(places)].map((path) => inspectNatsServer(path).catch(() => [])),
  );
  return found
    .flat()
    .filter(({ version }) => isCurrent(version))
    .sort((one, other) => compareVersions(other.version, one.version))[0];
}
