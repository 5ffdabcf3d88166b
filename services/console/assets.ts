// The built page. Only files found in its folder are served: no part of a URL becomes a path.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { builtFile } from "../../protocols/runtime/installation.js";
import { extensionOf } from "../../protocols/text/paths.js";
import { SAFE_HEADERS, type Exchange } from "./http.js";

const FOLDER = builtFile("services/console/web");
const PAGE = "index.html";
const PAGE_PATH = /^\/(|sessions|sessions\/[^/]+|waveform|audit)$/;
/** A name with the hash of its content. */
const HASHED = /-[A-Z0-9]{8}\./;

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

export class Assets {
  #names: Promise<string[]> | undefined;

  /** False if there is no such file. */
  async serve({ request, response, url: { pathname } }: Exchange): Promise<boolean> {
    const names = await (this.#names ??= readdir(FOLDER));
    const name = PAGE_PATH.test(pathname) ? PAGE : names.find((n) => `/assets/${n}` === pathname);
    if (name === undefined || !["GET", "HEAD"].includes(request.method ?? "")) return false;

    const bytes = await readFile(join(FOLDER, name));
    const packs = /\bgzip\b/.test(String(request.headers["accept-encoding"]));
    response.setHeaders(SAFE_HEADERS).writeHead(200, {
      "content-type": TYPES[extensionOf(name)] ?? "text/plain; charset=utf-8",
      vary: "accept-encoding",
      ...(packs && { "content-encoding": "gzip" }),
      ...(HASHED.test(name) && { "cache-control": "max-age=31536000, immutable" }),
    });
    response.end(packs ? await promisify(gzip)(bytes) : bytes);
    return true;
  }
}
