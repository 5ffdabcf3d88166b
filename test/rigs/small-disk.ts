// A file system that a test can fill. It is mounted in a namespace of its own, and so vanishes with
// the process that holds it. Linux only, as root.
import { appendFileSync, mkdirSync, rmSync, statfsSync } from "node:fs";
import { Process } from "./cli.js";
import { TempFolder } from "./temp.js";

export async function mountSmallDisk(sizeBytes: number) {
  const temp = new TempFolder();
  const script = `mount -t tmpfs -o size=${sizeBytes} tmpfs "$0"; echo mounted; exec cat`;
  const holder = new Process("unshare", ["--mount", "sh", "-ec", script, temp.path]);
  await holder.waitFor(/^mounted/);
  const path = `/proc/${holder.pid}/root${temp.path}`;
  const filler = `${path}/filler`;
  return {
    path,
    empty: () => rmSync(filler),
    /** On both sides of the mount, since from out here `realpath` looks beneath it. */
    makeFolder(name: string) {
      for (const root of [path, temp.path])
        mkdirSync(`${root}/${name}`, { recursive: true, mode: 0o700 });
    },
    fillLeaving(freeBytes: number) {
      const { blocks, bavail, bsize } = statfsSync(path);
      if (blocks * bsize !== sizeBytes) throw new Error(`${path} is not the small disk.`);
      try {
        appendFileSync(filler, Buffer.alloc(bavail * bsize - freeBytes));
      } catch (error) {
        // Others write to it too.
        if (error.code !== "ENOSPC") throw error;
      }
    },
    async unmount() {
      await holder.stop();
      temp.remove();
    },
  };
}

export type SmallDisk = Awaited<ReturnType<typeof mountSmallDisk>>;
