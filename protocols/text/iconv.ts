import { createRequire } from "node:module";
import type IconvLite from "iconv-lite";

/** iconv-lite, loaded at its first use: loading takes about 10 ms, and most launches never use it. */
export const iconv = (): typeof IconvLite =>
  createRequire(import.meta.url)("iconv-lite") as typeof IconvLite;
