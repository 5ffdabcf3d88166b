import { unseal } from "../../../../protocols/events/chain.js";
import type { SystemEvent } from "../../../../protocols/events/system.js";
import { log as subjects } from "../../../../protocols/wire/subjects.js";
import type { Stream } from "../../../../protocols/transport/stream.js";
import type { Catalog } from "../../library/catalog.js";

const HANDLE = /sha256:[0-9a-f]{64}/g;
const SESSION_PREFIX = subjects.session("");

/**
 * Which stored files the log refers to. It goes by the handles in events' bytes, not by their
 * types, so that no new kind of event can lose its file.
 */
export class FileReferences {
  readonly #log: Stream;
  /** The subjects of the sessions that name each file. */
  readonly #sessions = new Map<string, Set<string>>();
  /** When a bench's log, which is never removed, last named each: a capture, as a rule. */
  readonly #namedMs = new Map<string, number>();
  readonly #catalog: Catalog;
  /** The captures that the library's names stand for, which are kept however old they are. */
  #inLibrary = new Set<string>();
  #readUpTo = 0;

  constructor(log: Stream, catalog: Catalog) {
    this.#log = log;
    this.#catalog = catalog;
  }

  async catchUp(): Promise<void> {
    await this.#catalog.catchUp();
    this.#inLibrary = this.#catalog.namedCaptures();
    for await (const { subject, position, bytes } of this.#log.read(
      subjects.all,
      this.#readUpTo + 1,
    )) {
      this.#readUpTo = position;
      if (subject === subjects.system) {
        const { type, data } = unseal<SystemEvent>(bytes);
        if (type === "retention.session") this.release(data.sessionId);
        continue;
      }
      const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
      for (const hash of new Set(text.match(HANDLE))) {
        if (!subject.startsWith(SESSION_PREFIX))
          this.#namedMs.set(hash, Date.parse(unseal(bytes).at));
        else this.#sessions.set(hash, (this.#sessions.get(hash) ?? new Set<string>()).add(subject));
      }
    }
  }

  /** Forgets a session, and gives the files that it was the last session to name. */
  release(sessionId: string): string[] {
    const subject = subjects.session(sessionId);
    const released: string[] = [];
    for (const [hash, users] of this.#sessions) {
      if (users.delete(subject) && users.size === 0) released.push(hash);
    }
    for (const hash of released) this.#sessions.delete(hash);
    return released;
  }

  /** Whether the library or a session names it, or a bench's log has since `sinceMs`. */
  holds(hash: string, sinceMs: number): boolean {
    if (this.#inLibrary.has(hash)) return true;
    return this.#sessions.has(hash) || (this.#namedMs.get(hash) ?? NaN) >= sinceMs;
  }
}
