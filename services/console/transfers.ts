// Recordings and waveforms, between the browser and the broker's store.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { fileHandle } from "../../protocols/ids.js";
import { limits } from "../../protocols/limits.js";
import type { FileInfo } from "../../protocols/model/files.js";
import type { Client } from "../client/index.js";
import { bodyOf, readJson, type Exchange } from "./http.js";

/** By way of the disk, because the store wants a file's hash before its first chunk. */
export async function upload({ request, url }: Exchange, client: Client): Promise<FileInfo> {
  const folder = await mkdtemp(join(tmpdir(), "scopebus-upload-"));
  try {
    const path = join(folder, "file");
    await writeFile(path, bodyOf(request, limits.dataFileBytes));
    return await client.files.putFile(url.searchParams.get("name") ?? "upload", path);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function download(
  { request, response }: Exchange,
  client: Client,
): Promise<undefined> {
  const { file } = await readJson(request, z.object({ file: fileHandle }));
  await client.files.info(file);
  // With no length given, a file that proves damaged at its end fails in the browser too.
  response.writeHead(200, { "content-type": "application/octet-stream" });
  await pipeline(client.files.read(file), response);
}
