import { timeouts } from "../../../../protocols/limits.js";
import type { SystemEvent } from "../../../../protocols/events/system.js";
import { benchOf } from "../../../../protocols/ids.js";
import type { SessionSummary } from "../../../../protocols/operations/sessions.js";
import type { Holding } from "../files/holdings.js";
import { RENEW_MS, type FileStore } from "../files/store.js";

/** A file stays for an hour after it was last stored or used, which may be noted a little late. */
export const GRACE_MS = timeouts.unusedFileMs + RENEW_MS;
const FILES_PER_EVENT = 1000;

/** Picks the holdings of a file that are to go. Undefined leaves the file alone. */
type Choice = (holdings: Holding[], hash: string) => Holding[] | undefined;

/** Which of these files the log refers to, as of now. */
export type InUse = (hashes: string[]) => Promise<Set<string>>;

/** Removes stored files. Each removal is logged before it is made. */
export class FileRemover {
  readonly #store: FileStore;
  readonly #record: (event: SystemEvent) => Promise<void>;
  /** Files whose last session has gone, and that stay only for their hour. */
  readonly #spared = new Map<string, number>();

  constructor(store: FileStore, record: (event: SystemEvent) => Promise<void>) {
    this.#store = store;
    this.#record = record;
  }

  get sparedBytes(): number {
    return [...this.#spared.values()].reduce((sum, size) => sum + size, 0);
  }

  /** Removes, with any policy or none, uploads that were cut short, and exports that nothing has used. */
  async removeLeftovers(): Promise<void> {
    const { hashes, loose } = await this.#store.contents.list();
    for (const upload of loose) await this.#store.discardIfAbandoned(upload);

    const isOld = ({ atMs }: Holding): boolean => atMs < Date.now() - GRACE_MS;
    const old = (await this.#store.holdings.list()).filter(isOld);
    // A crash may have left a holding whose file never came, or has gone.
    const absent = new Set<string>();
    for (const { hash } of old) {
      if (!hashes.has(hash) && !(await this.#store.contents.manifest(hash))) absent.add(hash);
    }
    const isSpent = (held: Holding): boolean =>
      isOld(held) && (held.expires === true || absent.has(held.hash));
    const spent = old.filter(isSpent);
    await this.#remove([...new Set(spent.map(({ hash }) => hash))], (holdings) =>
      holdings.some(isSpent) ? holdings.filter(isSpent) : undefined,
    );
  }

  /** Removes the files that the log does not name, and that nobody has stored or used since `beforeMs`. */
  async removeStrays(beforeMs: number, inUse: InUse): Promise<void> {
    const { hashes } = await this.#store.contents.list();
    const stays = ({ atMs }: Holding): boolean => atMs >= beforeMs;
    const choose: Choice = (all) => (all.some(stays) ? undefined : all);
    await this.#remove([...hashes], choose, inUse);
  }

  /** A file goes with its last session, unless it has lately been stored for some other use. */
  async removeWith(session: SessionSummary, hashes: string[], inUse: InUse): Promise<void> {
    const wasForSession = ({ holder, atMs }: Holding): boolean =>
      [session.owner, benchOf(session.sessionId)].includes(holder) &&
      atMs <= Date.parse(session.startedAt);
    const choose: Choice = (all, hash) => {
      const fresh = all.find((held) => held.atMs >= Date.now() - GRACE_MS && !wasForSession(held));
      if (fresh) this.#spared.set(hash, fresh.size);
      return fresh ? undefined : all;
    };
    await this.#remove(hashes, choose, inUse);
  }

  async #remove(candidates: string[], choose: Choice, inUse?: InUse): Promise<void> {
    for (let at = 0; at < candidates.length; at += FILES_PER_EVENT) {
      const batch = candidates.slice(at, at + FILES_PER_EVENT);
      const used = await inUse?.(batch);
      const chosen: string[] = [];
      const hashes: string[] = [];
      for (const hash of batch) {
        if (used?.has(hash)) {
          this.#spared.delete(hash);
          continue;
        }
        const holdings = await this.#store.holdings.list({ hash });
        const going = choose(holdings, hash);
        if (going) chosen.push(hash);
        if (going?.length === holdings.length) hashes.push(hash);
      }
      for (const hash of hashes) this.#spared.delete(hash);
      if (hashes.length > 0) await this.#record({ type: "retention.files", data: { hashes } });
      // Chosen again, since one may have been stored meanwhile.
      for (const hash of chosen) await this.#store.release(hash, (all) => choose(all, hash));
    }
  }
}
