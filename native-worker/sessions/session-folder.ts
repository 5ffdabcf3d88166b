import { constants } from "node:fs";
import { copyFile, mkdir, readFile, realpath, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import type { LaunchSpec } from "../../protocols/model/commands.js";
import type { FileRef } from "../../protocols/model/files.js";
import { pathKey, withSlashes } from "../../protocols/text/paths.js";
import type { Engine } from "../engines/engine.js";
import { safeName, type FileCache } from "../file-cache.js";

interface MapFile {
  sources?: string[];
  sections?: { map: MapFile }[];
}

/** A launch's files in the session's folder, with their places relative to each other kept. */
export class SessionFolder {
  readonly #files: FileRef[];
  readonly #map: FileRef | undefined;
  readonly #onBench = new Map<string, string>();
  readonly #ofUser = new Map<string, string>();
  /** The user's name for each real folder that they reach through a link. */
  readonly #linked = new Map<string, string>();

  constructor(folder: string, { bundle, dataFile }: LaunchSpec, { kind, takesUploads }: Engine) {
    const program = takesUploads ? bundle : undefined;
    // Only an adapter reads maps and sources; for the other engines the broker does.
    this.#map = kind === "adapter" ? program?.map : undefined;
    const sources = kind === "adapter" ? (program?.sources ?? []) : [];
    this.#files = [program?.script, this.#map, ...sources, dataFile].filter((file) => !!file);

    const places = this.#files.map(({ path }) => withSlashes(path).split("/").filter(Boolean));
    const shared = sharedDepth(places.map((parts) => parts.slice(0, -1)));
    for (const [at, { path }] of this.#files.entries()) {
      const onBench = join(folder, ...(places[at] ?? []).slice(shared).map(safeName));
      this.#onBench.set(pathKey(path), onBench);
      this.#ofUser.set(pathKey(onBench), path);
    }
  }

  /** A path that is not one of the files stays as it is, either way. */
  onBench(path: string): string {
    return this.#onBench.get(pathKey(path)) ?? path;
  }

  atUsersPath<T extends { source: string }>(place: T): T {
    const { source } = place;
    return { ...place, source: this.#ofUser.get(pathKey(source)) ?? this.#throughLink(source) };
  }

  /** Adapters name a file by its real path, which an editor would open as another file. */
  async learnLinks(paths: string[]): Promise<void> {
    for (const path of new Set(paths.filter((each) => isAbsolute(each)))) {
      const folder = dirname(path);
      const [real, realFolder] = await Promise.all(
        [path, folder].map((each) => realpath(each).catch(() => each)),
      );
      if (!real || !realFolder || this.#onBench.has(pathKey(path))) continue;
      this.#ofUser.set(pathKey(real), path);
      if (realFolder !== folder) this.#linked.set(realFolder + sep, folder + sep);
    }
  }

  #throughLink(source: string): string {
    const [real, link] = [...this.#linked].find(([folder]) => source.startsWith(folder)) ?? [];
    return real === undefined ? source : `${link}${source.slice(real.length)}`;
  }

  /** Puts the user's paths in place of the bench's, in a message or a stack. */
  inUsersWords(text: string): string {
    return this.#files.reduce(
      (said, { path }) => said.replaceAll(this.onBench(path), () => path),
      text,
    );
  }

  async write(cache: FileCache): Promise<void> {
    for (const file of this.#files) {
      const place = this.onBench(file.path);
      await mkdir(dirname(place), { recursive: true });
      // A copy, since a script may write in its folder.
      await copyFile(await cache.fetch(file), place, constants.COPYFILE_FICLONE);
    }
    if (this.#map) await this.#repoint(this.onBench(this.#map.path));
  }

  /** The map names its sources as the user has them; the adapter must find the copies. */
  async #repoint(mapPath: string): Promise<void> {
    const repoint = (map: MapFile): void => {
      map.sections?.forEach((section) => repoint(section.map));
      map.sources &&= map.sources.map((source) => {
        const copy = this.#onBench.get(pathKey(source));
        return copy === undefined ? source : withSlashes(relative(dirname(mapPath), copy));
      });
    };
    const map = JSON.parse(await readFile(mapPath, "utf8")) as MapFile;
    repoint(map);
    await writeFile(mapPath, JSON.stringify(map));
  }
}

function sharedDepth([first = [], ...others]: string[][]): number {
  const differs = first.findIndex((part, at) => others.some((parts) => parts[at] !== part));
  return differs < 0 ? first.length : differs;
}
