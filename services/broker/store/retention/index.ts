import { unseal } from "../../../../protocols/events/chain.js";
import type { SystemEvent } from "../../../../protocols/events/system.js";
import { benchOf } from "../../../../protocols/ids.js";
import { decode, encode } from "../../../../protocols/runtime/json.js";
import { timeouts } from "../../../../protocols/limits.js";
import { log as subjects, peer } from "../../../../protocols/wire/subjects.js";
import { askAudit } from "../../audit/handlers.js";
import type { Benches } from "../../benches/benches.js";
import type { BrokerContext } from "../../context.js";
import { repeat } from "../../repeat.js";
import { archiveSubject, type Archived } from "../../sessions/archive.js";
import { byBroker } from "../../sessions/session-log.js";
import { FileRemover, GRACE_MS, type InUse } from "./files.js";
import { FileReferences } from "./references.js";

export interface RetentionPolicy {
  maxAgeMs?: number | undefined;
  /** The most that the log and the files may take together. */
  maxBytes?: number | undefined;
}

export const isOn = ({ maxAgeMs, maxBytes }: RetentionPolicy = {}): boolean =>
  maxAgeMs !== undefined || maxBytes !== undefined;

const SWEEP_MS = { least: 500, most: 10_000 };
const SESSIONS_PER_SWEEP = 1000;
/** Every broker listens here, to drop a removed session from its memory. */
const REMOVED = peer("all", "removed");

/** Starts to remove leftovers, and to apply the policy if there is one. Returns the function that stops it. */
export function startRetention(
  context: BrokerContext,
  benches: Benches,
  policy: RetentionPolicy = {},
): () => void {
  const forget = (id: string): void => benches.ours(benchOf(id))?.sessions.forget(id);
  context.core.subscribe(REMOVED, ({ data }) => forget(decode(data) as string));

  const retention = new Retention(context, policy, forget);
  const { least, most } = SWEEP_MS;
  const everyMs = Math.max(least, Math.min(most, (policy.maxAgeMs ?? Infinity) / 2));
  const failure = "Retention has removed nothing more";
  return repeat(context, { everyMs, firstMs: least, failure }, () => retention.sweep());
}

/** Removes whole ended sessions, oldest first, and the files that nothing refers to. */
class Retention {
  readonly #context: BrokerContext;
  readonly #forget: (sessionId: string) => void;
  readonly #policy: RetentionPolicy;
  readonly #references: FileReferences;
  readonly #files: FileRemover;
  #leftoversDueMs = 0;
  #straysDueMs = 0;

  constructor(context: BrokerContext, policy: RetentionPolicy, forget: (id: string) => void) {
    this.#context = context;
    this.#forget = forget;
    this.#policy = policy;
    this.#references = new FileReferences(context.log, context.catalog);
    this.#files = new FileRemover(context.store, (event) => this.#record(event));
  }

  async sweep(): Promise<void> {
    const { index, core } = this.#context;
    if (Date.now() >= this.#leftoversDueMs) {
      this.#leftoversDueMs = Date.now() + timeouts.uploadIdleMs;
      await this.#files.removeLeftovers();
    }
    if (!isOn(this.#policy)) return;
    await this.#removeStrayFiles();
    let copied: number | undefined;
    for (let position = 0, count = 0; count < SESSIONS_PER_SWEEP; count++) {
      const oldest = await index.next(archiveSubject("*"), position);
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
    // No session need go to make up for files that are about to.
    return (await this.#isOverSize(this.#files.sparedBytes)) ? "size" : undefined;
  }

  async #isOverSize(leavingBytes = 0): Promise<boolean> {
    const { maxBytes } = this.#policy;
    if (maxBytes === undefined) return false;
    const { log, store } = this.#context;
    const [{ bytes }, fileBytes] = await Promise.all([log.usage(), store.contents.usedBytes()]);
    return bytes + fileBytes - leavingBytes > maxBytes;
  }

  /** The archive's entry goes last, so that a removal which a crash cuts short is taken up again. */
  async #remove(session: Archived, reason: "age" | "size", copied: number): Promise<void> {
    const { log, index, core, store } = this.#context;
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
    await store.shares.refundSession(session.summary);
    await index.purge(archiveSubject(sessionId));
    this.#forget(sessionId);
    core.publish(REMOVED, encode(sessionId));
    await this.#files.removeWith(session.summary, this.#references.release(sessionId), this.#inUse);
  }

  /** Removes the files that no session names, such as uploads that were only measured. */
  async #removeStrayFiles(): Promise<void> {
    if (Date.now() < this.#straysDueMs) return;
    this.#straysDueMs = Date.now() + GRACE_MS;
    const graceMs = Date.now() - GRACE_MS;
    const beforeMs = (await this.#isOverSize()) ? graceMs : Math.min(graceMs, this.#oldestKeptMs);
    await this.#files.removeStrays(beforeMs, this.#inUse);
  }

  readonly #inUse: InUse = async (hashes) => {
    // A launch may have named one of them since we last looked.
    await this.#references.catchUp();
    return new Set(hashes.filter((hash) => this.#references.holds(hash, this.#oldestKeptMs)));
  };

  async #record(event: SystemEvent): Promise<void> {
    await this.#context.system.append({ ...event, ...byBroker });
  }
}
