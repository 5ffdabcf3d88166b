// Recordings and waveforms, between the browser and the broker's store.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Request, Response } from "express";
import { z } from "zod";
import { fileHandle } from "../../protocols/ids.js";
import { limits } from "../../protocols/limits.js";
import type { FileInfo } from "../../protocols/model/files.js";
import type { Client } from "../client/index.js";
import { chunksOf } from "../http/body.js";
import { jsonOf } from "./security.js";

/** By way of the disk, because the store wants a file's hash before its first chunk. */
export async function upload(client: Client, request: Request): Promise<FileInfo> {
  const folder = await mkdtemp(join(tmpdir(), "scopebus-upload-"));
  try {
    const path = join(folder, "file");
    await writeFile(path, chunksOf(request, limits.dataFileBytes));
    const { name } = request.query;
    return await client.files.putFile(typeof name === "string" ? name : "upload", path);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function download(
  client: Client,
  request: Request,
  response: Response,
): Promise<undefined> {
  const { file } = jsonOf(request, z.object({ file: fileHandle }));
  await client.files.info(file);
  // With no length given, a file that proves damaged at its end fails in the browser too.
  response.writeHead(200, { "content-type": "application/octet-stream" });
  await pipeline(client.files.read(file), response);
}
