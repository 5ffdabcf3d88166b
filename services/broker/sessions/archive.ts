import { decode, encode } from "../../../protocols/runtime/json.js";
import type { SessionSummary } from "../../../protocols/operations/sessions.js";
import type { StoredMessage, Stream } from "../../../protocols/transport/stream.js";

export interface Archived {
  summary: SessionSummary;
  /** The position of the session's first event in the log, so that reading it can start there. */
  firstPosition: number;
}

export const archiveSubject = (sessionId: string): string => `index.session.${sessionId}`;

const parse = ({ bytes }: StoredMessage): Archived => decode(bytes) as Archived;

/** The ended sessions, in the order that they ended, so that a list never reads the log. */
export class Archive {
  readonly #index: Stream;

  constructor(index: Stream) {
    this.#index = index;
  }

  async add(entry: Archived): Promise<void> {
    await this.#index.put(archiveSubject(entry.summary.sessionId), encode(entry));
  }

  async find(sessionId: string): Promise<Archived | undefined> {
    const message = await this.#index.last(archiveSubject(sessionId));
    return message && parse(message);
  }

  /** Newest first, from before position `before`. A stream reads only forwards, so by windows. */
  async *newestFirst(before = Infinity): AsyncGenerator<Archived & { position: number }> {
    const newest = await this.#index.last(archiveSubject("*"));
    let end = Math.min(before, (newest?.position ?? 0) + 1);
    for (let span = 64; end > 1; span = Math.min(span * 4, 16_384)) {
      const from = Math.max(1, end - span);
      const window: StoredMessage[] = [];
      for await (const message of this.#index.read(archiveSubject("*"), from, span)) {
        if (message.position >= end) break;
        window.push(message);
      }
      for (const message of window.reverse())
        yield { ...parse(message), position: message.position };
      end = from;
    }
  }
}
