// What a backup folder holds. This format is permanent.
import { createReadStream } from "node:fs";
import { z } from "zod";
import { handleOf } from "../../../protocols/wire/file-transfer.js";
import { fileHandle } from "../../../protocols/ids.js";

export const BACKUP_FORMAT = 1;
export const MANIFEST = "backup.json";

/** The folders of a home that are copied as they are. */
export const HOME_FOLDERS = ["keys", "tls", "audit"];

export const snapshotPath = (stream: string): string => `streams/${stream}.tar.s2`;

const settings = z.record(z.string(), z.unknown());

export const manifest = z.object({
  v: z.literal(BACKUP_FORMAT),
  at: z.string(),
  release: z.string(),
  /** Each file's hash, by its path with forward slashes. No part of a path begins with a dot. */
  files: z.record(z.string().regex(/^(keys|tls|audit|streams)(\/\w[\w.-]*)+$/), fileHandle),
  streams: z.record(z.string(), z.object({ config: settings, state: settings })),
});
export type Manifest = z.infer<typeof manifest>;

export const hashOfFile = (path: string): Promise<string> => handleOf(createReadStream(path));

export const isBackedUp = (path: string): boolean =>
  manifest.shape.files.keyType.safeParse(path).success;
