import type { FileInfo } from "../../../../protocols/model/files.js";
import { post, request } from "./api.js";
import { go, hrefOf, sessionHref } from "./route.js";

export function save(content: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function download(file: string, name: string): Promise<void> {
  save(await (await request("download", { file })).blob(), name);
}

export type FileKind = "recording" | "waveform";

export const kindOf = ({ name }: File): FileKind =>
  /\.(csv|tsv|txt|dat|lvm|wav|sr|vcd|isf|wfm|bin|trc|mwf)$/i.test(name) ? "waveform" : "recording";

/** Stores a file, and goes to its view. */
export async function open(file: File, kind: FileKind): Promise<void> {
  const { name } = file;
  const { hash } = await post<FileInfo>(hrefOf("upload", { name }), file);
  go(kind === "waveform" ? hrefOf("/waveform", { file: hash, name }) : sessionHref(hash));
}
