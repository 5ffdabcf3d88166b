import { unseal } from "../../../protocols/events/chain.js";
import type { Fact } from "../../../protocols/events/envelope.js";
import type { SystemEvent } from "../../../protocols/events/system.js";
import { benchOf } from "../../../protocols/ids.js";
import { decode, encode } from "../../../protocols/json.js";
import { timeouts } from "../../../protocols/limits.js";
import { log as subjects, peer } from "../../../protocols/subjects.js";
import type { Stream } from "../../../protocols/transport/stream.js";
import { askAudit } from "../audit.js";
import { fileSubjects } from "../files/store.js";
import type { Parts } from "../handlers/parts.js";
import type { Journal } from "../log/journal.js";
import { archiveSubject, type Archived } from "../sessions/archive.js";
import { byBroker } from "../sessions/live-session.js";
import { References } from "./references.js";

export interface RetentionPolicy {
  maxAgeMs?: number | undefined;
  /** Of the log and the files together. */
  maxBytes?: number | undefined;
}

interface Store {
  files: Stream;
  system: Journal<null, Fact>;
}

const SWEEP_MS = { least: 500, most: 10_000 };
const SESSIONS_PER_SWEEP = 1000;
const FILES_PER_EVENT = 1000;
/** A file that nothing names yet may be on its way to a launch. */
const UPLOAD_GRACE_MS = 3_600_000;
/** Every broker listens here, to drop a removed session from its memory. */
const REMOVED = peer("all", "removed");

/** Starts to apply the policy, if there is one. Returns the function that stops it. */
export function startRetention(
  parts: Parts,
  store: Store,
  policy: RetentionPolicy = {},
): () => void {
  const { core, logger } = parts.context;
  core.subscribe(REMOVED, ({ data }) => forget(parts, decode(data) as string));
  if (policy.maxAgeMs === undefined && policy.maxBytes === undefined) return () => undefined;

  const retention = new Retention(parts, store, policy);
  const everyMs = Math.max(
    SWEEP_MS.least,
    Math.min(SWEEP_MS.most, (policy.maxAgeMs ?? Infinity) / 2),
  );
  let sweeping = false;
  const sweep = (): void => {
    if (sweeping || !core.isUp) return;
    sweeping = true;
    retention
      .sweep()
      .catch(
        (err: unknown) => core.isUp && logger.warn({ err }, "Retention has removed nothing more"),
      )
      .finally(() => (sweeping = false));
  };
  const timer = setInterval(sweep, everyMs);
  return () => clearInterval(timer);
}

const forget = ({ benches }: Parts, sessionId: string): void =>
  benches.ours(benchOf(sessionId))?.sessions.forget(sessionId);

/** Removes whole ended sessions, oldest first, and the files that nothing refers to. */
class Retention {
  readonly #parts: Parts;
  readonly #store: Store;
  readonly #policy: RetentionPolicy;
  readonly #references: References;
  #straysDueMs = 0;

  constructor(parts: Parts, store: Store, policy: RetentionPolicy) {
    this.#parts = parts;
    this.#store = store;
    this.#policy = policy;
    this.#references = new References(parts.context.log);
  }

  async sweep(): Promise<void> {
    const { index, core } = this.#parts.context;
    await this.#removeStrayFiles();
    let copied: number | undefined;
    for (let position = 0, count = 0; count < SESSIONS_PER_SWEEP; count++) {
      const oldest = await first(index.read(archiveSubject("*"), position + 1, 1));
      const session = oldest && (decode(oldest.bytes) as Archived);
      const reason = session && (await this.#reasonToRemove(session));
      if (!reason) return;
      copied ??= await askAudit(core, "copied", null, timeouts.waitMs);
      await this.#remove(session, reason, copied);
      position = oldest.position;
    }
  }

  get #oldestKeptMs(): number {
    return Date.now() - (this.#policy.maxAgeMs ?? Infinity);
  }

  async #reasonToRemove({ summary }: Archived): Promise<"age" | "size" | undefined> {
    if (Date.parse(summary.endedAt ?? summary.startedAt) < this.#oldestKeptMs) return "age";
    return (await this.#isOverSize()) ? "size" : undefined;
  }

  async #isOverSize(): Promise<boolean> {
    const { maxBytes } = this.#policy;
    if (maxBytes === undefined) return false;
    const [log, files] = await Promise.all([
      this.#parts.context.log.usage(),
      this.#store.files.usage(),
    ]);
    return log.bytes + files.bytes > maxBytes;
  }

  /** The archive's entry goes last, so that a removal which a crash cuts short is taken up again. */
  async #remove(session: Archived, reason: "age" | "size", copied: number): Promise<void> {
    const { log, index, core } = this.#parts.context;
    const { sessionId } = session.summary;
    const last = await log.last(subjects.session(sessionId));
    if (last && last.position > copied) return;

    await this.#references.catchUp();
    if (last) {
      const extent = { firstPosition: session.firstPosition, lastPosition: last.position };
      const data = { sessionId, reason, events: unseal(last.bytes).seq, ...extent };
      await this.#record({ type: "retention.session", data });
      await log.purge(subjects.session(sessionId));
    }
    await index.purge(archiveSubject(sessionId));
    forget(this.#parts, sessionId);
    core.publish(REMOVED, encode(sessionId));
    await this.#removeFiles(this.#references.release(sessionId));
  }

  /** Those that no session ever named: uploads that were only measured, or were cut short. */
  async #removeStrayFiles(): Promise<void> {
    if (Date.now() < this.#straysDueMs) return;
    this.#straysDueMs = Date.now() + UPLOAD_GRACE_MS;
    const graceMs = Date.now() - UPLOAD_GRACE_MS;
    const beforeMs = (await this.#isOverSize()) ? graceMs : Math.min(graceMs, this.#oldestKeptMs);
    await this.#references.catchUp();
    const { files } = this.#store;
    const hashes = new Set((await files.subjects()).map(fileSubjects.hashIn));
    const strays: string[] = [];
    for (const hash of hashes) {
      if (this.#references.holds(hash, this.#oldestKeptMs)) continue;
      if ((await files.lastStoredMs(fileSubjects.all(hash))) < beforeMs) strays.push(hash);
    }
    await this.#removeFiles(strays);
  }

  async #removeFiles(candidates: string[]): Promise<void> {
    for (let at = 0; at < candidates.length; at += FILES_PER_EVENT) {
      // A launch may have named one of them since we last looked.
      await this.#references.catchUp();
      const hashes = candidates
        .slice(at, at + FILES_PER_EVENT)
        .filter((hash) => !this.#references.holds(hash, this.#oldestKeptMs));
      if (hashes.length > 0) await this.#record({ type: "retention.files", data: { hashes } });
      for (const hash of hashes) await this.#store.files.purge(fileSubjects.all(hash));
    }
  }

  async #record(event: SystemEvent): Promise<void> {
    await this.#store.system.append({ ...event, ...byBroker });
  }
}

async function first<T>(items: AsyncIterable<T>): Promise<T | undefined> {
  for await (const item of items) return item;
  return undefined;
}
