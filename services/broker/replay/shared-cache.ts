import { BrokerError } from "../../../protocols/errors.js";
import { formatBytes } from "../../../protocols/limits.js";

export interface CacheLimits {
  totalBytes: number;
  userBytes: number;
  idleMs: number;
}

/** Whoever is using entries, until it is released. */
export interface Holder {
  user: string;
}

/** Says how large an entry has become. Throws if there is no room for that. */
export type Resize = (bytes: number) => void;

interface Counted {
  user: string;
  bytes: number;
}

interface Entry<T> extends Counted {
  value: Promise<T>;
  holders: Set<Holder>;
  idle?: NodeJS.Timeout;
}

/**
 * Recordings in memory, of which each user has a share. An entry is counted from its first byte,
 * and cannot be dropped while it is held, so the limits cover loads and calls under way.
 */
export class SharedCache<T> {
  readonly #limits: CacheLimits;
  /** Least recently used first. */
  readonly #entries = new Map<string, Entry<T>>();
  readonly #reserved = new Map<Holder, Map<string, Counted>>();
  readonly #userBytes = new Map<string, number>();
  #totalBytes = 0;

  constructor(limits: CacheLimits) {
    this.#limits = limits;
  }

  hold(holder: Holder, name: string, load: (resize: Resize) => Promise<T>): Promise<T> {
    const key = `${holder.user} ${name}`;
    const entry = this.#entries.get(key) ?? this.#begin(key, holder.user, load);
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    clearTimeout(entry.idle);
    entry.holders.add(holder);
    return entry.value;
  }

  /** Counts what the holder needs to work on `name`, until it is released. Throws if there is no room. */
  reserve(holder: Holder, name: string, bytes: number): void {
    const reserved = this.#reserved.get(holder) ?? new Map<string, Counted>();
    const counted = reserved.get(name) ?? { user: holder.user, bytes: 0 };
    this.#reserved.set(holder, reserved.set(name, counted));
    this.#resize(counted, bytes);
  }

  release(holder: Holder): void {
    this.#reserved.get(holder)?.forEach((counted) => this.#count(counted, 0));
    this.#reserved.delete(holder);
    for (const [key, entry] of this.#entries) {
      if (!entry.holders.delete(holder) || entry.holders.size > 0) continue;
      entry.idle = setTimeout(() => this.#drop(key, entry), this.#limits.idleMs).unref();
    }
  }

  #begin(key: string, user: string, load: (resize: Resize) => Promise<T>): Entry<T> {
    const resize: Resize = (bytes) => {
      // Its holder gave up on it during the load, and it has been dropped.
      if (this.#entries.get(key) !== entry) throw this.#noRoom(user);
      this.#resize(entry, bytes);
    };
    const value = Promise.resolve(resize).then(load);
    const entry: Entry<T> = { user, value, bytes: 0, holders: new Set() };
    value.catch(() => this.#drop(key, entry));
    return entry;
  }

  /** What is refused is not counted, so that asking for too much costs other users nothing. */
  #resize(counted: Counted, bytes: number): void {
    const before = counted.bytes;
    this.#count(counted, bytes);
    if (this.#makeRoom(counted.user)) return;
    const refusal = this.#noRoom(counted.user);
    this.#count(counted, before);
    throw refusal;
  }

  /** Drops idle entries: past a user's share their own, and past the total the largest user's. */
  #makeRoom(user: string): boolean {
    const { userBytes, totalBytes } = this.#limits;
    while (this.#bytesOf(user) > userBytes) if (!this.#dropOldestOf(user)) return false;
    while (this.#totalBytes > totalBytes) {
      const largestFirst = [...this.#userBytes].sort(([, a], [, b]) => b - a);
      if (!largestFirst.some(([each]) => this.#dropOldestOf(each))) return false;
    }
    return true;
  }

  #dropOldestOf(user: string): boolean {
    const oldest = [...this.#entries].find(
      ([, entry]) => entry.user === user && entry.holders.size === 0,
    );
    if (oldest) this.#drop(...oldest);
    return oldest !== undefined;
  }

  #drop(key: string, entry: Entry<T>): void {
    clearTimeout(entry.idle);
    this.#count(entry, 0);
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
  }

  #count(entry: Counted, bytes: number): void {
    const more = bytes - entry.bytes;
    entry.bytes = bytes;
    this.#totalBytes += more;
    this.#userBytes.set(entry.user, this.#bytesOf(entry.user) + more);
  }

  #bytesOf(user: string): number {
    return this.#userBytes.get(user) ?? 0;
  }

  #noRoom(user: string): BrokerError {
    const { userBytes } = this.#limits;
    if (this.#bytesOf(user) <= userBytes) {
      return new BrokerError("RATE_LIMITED", "The broker's memory for recordings is all in use.", {
        remedy: "Try again when the calls under way have ended.",
      });
    }
    const message = `The recordings that ${user} is using need more than a user's ${formatBytes(userBytes)} of the broker's memory.`;
    return new BrokerError("TOO_LARGE", message, {
      remedy:
        "Wait for your other calls to end. A session that is too large in itself can be read with session_events.",
    });
  }
}
