import { appendFile, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { SerialQueue } from "../../../protocols/async.js";
import { unseal } from "../../../protocols/events/chain.js";
import type { SessionEvent } from "../../../protocols/events/session.js";
import { limits, MiB } from "../../../protocols/limits.js";
import type { FileInfo, FileRef } from "../../../protocols/model/files.js";
import { readRecording, writeRecording } from "../../../protocols/recording/index.js";
import { log } from "../../../protocols/subjects.js";
import type { BrokerContext } from "../context.js";
import { Archive } from "../sessions/archive.js";
import { noSuchSession } from "../sessions/live-session.js";
import { SessionProgram } from "../sessions/session-program.js";
import { Snapshots } from "./snapshots.js";
import { Timeline } from "./timeline.js";

export type Origin = { sessionId: string } | { file: FileRef };

export interface Recording {
  timeline: Timeline;
  program: SessionProgram;
  snapshots: Snapshots;
  /** Reads what a live session has added since. */
  catchUp(): Promise<void>;
}

export const originKey = (origin: Origin): string =>
  "file" in origin ? origin.file.hash : origin.sessionId;

const CACHE = { recordings: 16, idleMs: 600_000 };

/** Recordings, from the log or from files, kept in memory for as long as they are in use. */
export class Recordings {
  readonly #context: BrokerContext;
  readonly #folder: string;
  readonly #cache: LRUCache<string, Recording, { origin: Origin }>;

  constructor(context: BrokerContext, folder: string) {
    this.#context = context;
    this.#folder = folder;
    this.#cache = new LRUCache({
      max: CACHE.recordings,
      maxSize: limits.recordingEventBytes + MiB,
      sizeCalculation: ({ timeline }) => timeline.bytes,
      ttl: CACHE.idleMs,
      ttlAutopurge: true,
      updateAgeOnGet: true,
      ignoreFetchAbort: true,
      fetchMethod: (_key, _stale, { context: { origin } }) =>
        "file" in origin ? this.#fromFile(origin.file) : this.#fromLog(origin.sessionId),
    });
  }

  open(origin: Origin): Promise<Recording> {
    return this.#cache.forceFetch(originKey(origin), { context: { origin } });
  }

  /** As it is now, if its session is still live. */
  async latest(origin: Origin): Promise<Recording> {
    const recording = await this.open(origin);
    await recording.catchUp();
    return recording;
  }

  export({ timeline }: Recording): Promise<FileInfo> {
    const { files } = this.#context;
    const { sessionId } = timeline;
    const { bundle, dataFile } = timeline.created.data.launch;
    const used = [bundle?.script, bundle?.map, ...(bundle?.sources ?? []), dataFile];
    const fileHandles = used.flatMap((file) => file?.hash ?? []);
    return this.#inScratch(async (scratch) => {
      const path = join(scratch, "recording");
      await writeRecording(path, { sessionId, events: [...timeline.events], fileHandles }, files);
      return files.putFile(`${sessionId}.scopebus`, path);
    });
  }

  async #fromLog(sessionId: string): Promise<Recording> {
    const { log: stream, index } = this.#context;
    const timeline = new Timeline(sessionId);
    const queue = new SerialQueue();
    let next = (await new Archive(index).find(sessionId))?.firstPosition ?? 1;
    const catchUp = (): Promise<void> =>
      queue.run(async () => {
        const last = await stream.last(log.session(sessionId));
        if (!last) throw noSuchSession(sessionId);
        if (last.position < next) return;
        for await (const { bytes, position } of stream.read(log.session(sessionId), next)) {
          timeline.add(unseal<SessionEvent>(bytes), bytes);
          next = position + 1;
        }
        // Retention took the rest while we read, and a part must not pass for the whole.
        if (next <= last.position) throw noSuchSession(sessionId);
      });
    await catchUp();
    return this.#recording(timeline, catchUp);
  }

  /** Its files reach the store only once all of it has proved sound. */
  #fromFile({ path, hash }: FileRef): Promise<Recording> {
    const { files } = this.#context;
    return this.#inScratch(async (scratch) => {
      const copyOf = (file: FileInfo): string => join(scratch, file.hash.slice(-64));
      let timeline: Timeline | undefined;
      const header = await readRecording(path, files.read(hash), {
        event(event, bytes) {
          timeline ??= new Timeline(event.subject.slice(log.session("").length));
          timeline.add(event, bytes);
        },
        chunk: (file, bytes) => appendFile(copyOf(file), bytes),
      });
      for (const file of header.files) {
        if (file.size === 0) await writeFile(copyOf(file), "");
        await files.putFile(file.name, copyOf(file));
      }
      return this.#recording(timeline ?? new Timeline(header.sessionId), () => Promise.resolve());
    });
  }

  async #recording(timeline: Timeline, catchUp: Recording["catchUp"]): Promise<Recording> {
    const program = await SessionProgram.load(this.#context.files, timeline.created.data);
    return { timeline, program, snapshots: new Snapshots(timeline, program), catchUp };
  }

  async #inScratch<T>(work: (scratch: string) => Promise<T>): Promise<T> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const scratch = await mkdtemp(join(this.#folder, "recording-"));
    try {
      return await work(scratch);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}
