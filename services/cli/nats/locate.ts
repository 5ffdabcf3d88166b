import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { inHome } from "../home.js";

export interface NatsProgram {
  path: string;
  version: string;
}

export const NATS_FILE = process.platform === "win32" ? "nats-server.exe" : "nats-server";
export const INSTALL_HINT =
  "Install nats-server 2.10 or later (`apt install nats-server`, `brew install nats-server`, " +
  "or a release from nats.io) and put it on PATH, or set SCOPEBUS_NATS_SERVER to its path.";

/** Debian puts it in sbin, which is often not on a user's PATH. */
const SBIN = ["/usr/local/sbin", "/usr/sbin", "/sbin"];
const OLDEST_VERSION = "2.9";

export const cachedNatsServer = (): string => inHome("cache", NATS_FILE);

export const isAtLeast = (version: string, wanted: string): boolean =>
  version.localeCompare(wanted, "en", { numeric: true }) >= 0;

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
  if (!isAtLeast(version, OLDEST_VERSION)) throw unusable(`version ${version} is too old`);
  return { path, version };
}

/** The one that SCOPEBUS_NATS_SERVER names; else the first that works, on PATH, in sbin or cached. */
export async function findNatsServer(
  { SCOPEBUS_NATS_SERVER: named, PATH = "" } = process.env,
  sbin = SBIN,
): Promise<NatsProgram | undefined> {
  if (named) return inspectNatsServer(resolve(named));
  const folders = [...PATH.split(delimiter).filter(Boolean), ...sbin];
  const places = [...folders.map((folder) => join(folder, NATS_FILE)), cachedNatsServer()];
  for (const path of places.filter(isProgram)) {
    const found = await inspectNatsServer(path).catch(() => undefined);
    if (found) return found;
  }
  return undefined;
}
