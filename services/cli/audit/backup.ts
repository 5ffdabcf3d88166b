import { existsSync, readdirSync } from "node:fs";
import { copyFile, open, readdir, rename, rm, rmdir } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { BrokerError, messageOf } from "../../../protocols/errors.js";
import { randomId } from "../../../protocols/ids.js";
import { packageVersion } from "../../../protocols/installation.js";
import { withSlashes } from "../../../protocols/paths.js";
import { streams } from "../../../protocols/streams.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import { takeSnapshot } from "../../../protocols/transport/snapshot.js";
import { inHome, privateFolder, scopebusHome, writeJson } from "../home.js";
import { askStack } from "../stack/control.js";
import { checkKeys } from "../stack/keys.js";
import { findServer } from "../stack/serve.js";
import {
  BACKUP_FORMAT,
  hashOfFile,
  HOME_FOLDERS,
  isBackedUp,
  MANIFEST,
  snapshotPath,
  type Manifest,
} from "./manifest.js";
import { onOwnServer, onServer, withHomeLocked } from "./store-access.js";

export interface BackupFlags {
  url?: string;
  ca?: string;
}

export async function backup(given: string, flags: BackupFlags): Promise<void> {
  const folder = resolve(given);
  const unusable = (why: string, cause?: unknown): BrokerError =>
    new BrokerError("BAD_FILE", `Cannot back up to ${folder}: ${why}.`, {
      remedy: "Name a folder that does not exist yet, on a disk with room.",
      cause,
    });
  const isRunning = flags.url !== undefined || (await askStack("ready"));
  if (!(await checkKeys()) || !(isRunning || existsSync(inHome("store/jetstream")))) {
    throw new BrokerError("SETUP_FAILED", `There is no store in ${scopebusHome()}.`, {
      remedy: "Set SCOPEBUS_HOME to the lab's home. If its nats-server runs apart, give --url too.",
    });
  }

  // The folder appears whole or not at all.
  const draft = `${folder}.${randomId(6)}.part`;
  try {
    if (existsSync(folder) && readdirSync(folder).length > 0) throw unusable("it is not empty");
    const write = (core: Bus): Promise<Manifest> => writeBackup(core, privateFolder(draft));
    const made = await (isRunning
      ? onServer(findServer(flags), write)
      : withHomeLocked(() => onOwnServer(write)));
    if (existsSync(folder)) await rmdir(folder);
    await rename(draft, folder);
    const events = String(made.streams[streams.log.name]?.state.messages);
    console.log(
      `Backed up ${events} events to ${folder}. It holds the lab's keys: keep it secret.`,
    );
  } catch (error) {
    throw error instanceof BrokerError ? error : unusable(messageOf(error), error);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** The audit copy before the log, and the log before the files: none then names what a later lacks. */
async function writeBackup(core: Bus, folder: string): Promise<Manifest> {
  const at = new Date().toISOString();
  const made: Manifest = { v: BACKUP_FORMAT, at, release: packageVersion, files: {}, streams: {} };
  const paths = await homeFiles();
  for (const path of paths) await copyDurably(inHome(path), join(folder, path));

  privateFolder(join(folder, "streams"));
  for (const { name } of [streams.log, streams.index, streams.files]) {
    const file = await open(join(folder, snapshotPath(name)), "wx", 0o600);
    try {
      made.streams[name] = await takeSnapshot(core, name, (chunk) => file.appendFile(chunk));
      await file.sync();
    } finally {
      await file.close();
    }
    paths.push(snapshotPath(name));
  }
  for (const path of paths) made.files[path] = await hashOfFile(join(folder, path));
  await syncFile(writeJson(join(folder, MANIFEST), made));
  return made;
}

async function homeFiles(): Promise<string[]> {
  const present = HOME_FOLDERS.map((name) => inHome(name)).filter((path) => existsSync(path));
  const entries = await Promise.all(
    present.map((path) => readdir(path, { recursive: true, withFileTypes: true })),
  );
  return entries
    .flat()
    .filter((entry) => !entry.isDirectory())
    .map(({ parentPath, name }) => withSlashes(relative(scopebusHome(), join(parentPath, name))))
    .filter(isBackedUp)
    .sort();
}

async function syncFile(path: string): Promise<void> {
  const file = await open(path, process.platform === "win32" ? "r+" : "r");
  await file.sync().finally(() => file.close());
}

export async function copyDurably(from: string, to: string): Promise<void> {
  privateFolder(dirname(to));
  await copyFile(from, to);
  await syncFile(to);
}
