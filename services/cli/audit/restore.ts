import { createReadStream, existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { BrokerError } from "../../../protocols/errors.js";
import { describeIssues } from "../../../protocols/json.js";
import { streams } from "../../../protocols/streams.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import { restoreSnapshot, SNAPSHOT_CHUNK_BYTES } from "../../../protocols/transport/snapshot.js";
import { trimIndexToLog } from "../../broker/index.js";
import { inHome, readJson, scopebusHome } from "../home.js";
import { findServer } from "../stack/serve.js";
import { copyDurably, type BackupFlags } from "./backup.js";
import {
  BACKUP_FORMAT,
  hashOfFile,
  HOME_FOLDERS,
  MANIFEST,
  manifest,
  snapshotPath,
  type Manifest,
} from "./manifest.js";
import { onOwnServer, onServer, withHomeLocked } from "./store-access.js";

const STREAMS = Object.values(streams).map(({ name }) => name);

export async function restore(folder: string, flags: BackupFlags): Promise<void> {
  const backup = await readBackup(folder);
  const apart = flags.url !== undefined;
  const fill = (core: Bus): Promise<void> => restoreStreams(core, folder, backup, apart);
  await withHomeLocked(async () => {
    checkHomeIsEmpty();
    try {
      for (const path of Object.keys(backup.files)) {
        if (!path.startsWith("streams/")) await copyDurably(join(folder, path), inHome(path));
      }
      await (apart ? onServer(findServer(flags), fill) : onOwnServer(fill));
    } catch (error) {
      // They were empty, and half a store must not be taken for a whole one.
      for (const name of [...HOME_FOLDERS, "store"]) {
        await rm(inHome(name), { recursive: true, force: true });
      }
      throw error;
    }
  });
  console.log(`Restored the backup of ${backup.at} into ${scopebusHome()}.`);
}

function checkHomeIsEmpty(): void {
  const used = [...HOME_FOLDERS, "store"].find(
    (name) => existsSync(inHome(name)) && readdirSync(inHome(name)).length > 0,
  );
  if (used === undefined) return;
  throw new BrokerError(
    "SETUP_FAILED",
    `${inHome(used)} is not empty, and a restore replaces nothing.`,
    {
      remedy: "Set SCOPEBUS_HOME to an empty folder, or move this one away.",
    },
  );
}

/** Checks all of it, before anything is changed. */
async function readBackup(folder: string): Promise<Manifest> {
  const remedy = "Give a whole folder that `scopebus backup` made.";
  const bad = (why: string): BrokerError =>
    new BrokerError("BAD_FILE", `${folder} cannot be restored: ${why}.`, { remedy });
  const json = readJson(join(folder, MANIFEST), z.looseObject({ v: z.int() }), remedy);
  if (!json) throw bad(`it has no ${MANIFEST}`);
  if (json.v > BACKUP_FORMAT) {
    throw new BrokerError(
      "VERSION_MISMATCH",
      `The backup has format ${json.v}, which is too new.`,
      {
        remedy: `This scopebus reads formats up to ${BACKUP_FORMAT}. Upgrade it.`,
      },
    );
  }
  const { data: backup, error } = manifest.safeParse(json);
  if (!backup) throw bad(describeIssues(error));
  const absent = STREAMS.find((name) => !backup.streams[name] || !backup.files[snapshotPath(name)]);
  if (absent !== undefined) throw bad(`it lacks the stream ${absent}`);
  for (const [path, hash] of Object.entries(backup.files)) {
    const found = await hashOfFile(join(folder, path)).catch(() => undefined);
    if (found !== hash) throw bad(`${path} is ${found === undefined ? "missing" : "damaged"}`);
  }
  return backup;
}

async function restoreStreams(
  core: Bus,
  folder: string,
  backup: Manifest,
  apart: boolean,
): Promise<void> {
  for (const [name, { config, state }] of Object.entries(backup.streams)) {
    const path = join(folder, snapshotPath(name));
    const head = { state, config: apart ? config : { ...config, num_replicas: 1 } };
    await restoreSnapshot(
      core,
      name,
      head,
      createReadStream(path, { highWaterMark: SNAPSHOT_CHUNK_BYTES }),
    );
  }
  await trimIndexToLog(core);
}
