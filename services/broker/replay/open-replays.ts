import { userOf } from "../../../protocols/ids.js";
import { decode, encode } from "../../../protocols/runtime/json.js";
import { limits } from "../../../protocols/limits.js";
import type { Stream } from "../../../protocols/transport/stream.js";
import type { BrokerContext } from "../context.js";
import type { ReplayState } from "./cursor.js";

const subjectOf = (id: string): string => `index.replay.${id}`;

/** A replay that is only read is stored again this often in its time, for the next broker to see. */
const SAVES_PER_UNATTENDED = 10;

interface OpenReplay {
  state: ReplayState;
  attendedMs: number;
  savedMs: number;
}

export const storedReplay = (index: Stream, id: string): Promise<ReplayState | undefined> =>
  index.lastValue(subjectOf(id));

/** Where each open replay stands, in memory and in the index, and when it ends. */
export class OpenReplays {
  readonly #context: BrokerContext;
  readonly #replays = new Map<string, OpenReplay>();

  private constructor(context: BrokerContext) {
    this.#context = context;
  }

  static async read(context: BrokerContext): Promise<OpenReplays> {
    const open = new OpenReplays(context);
    for await (const { subject, bytes } of context.index.read(subjectOf("*"))) {
      const savedMs = await context.index.lastStoredMs(subject);
      const replay = { state: decode(bytes) as ReplayState, attendedMs: savedMs, savedMs };
      open.#replays.set(subject.slice(subjectOf("").length), replay);
    }
    return open;
  }

  get(id: string): ReplayState | undefined {
    return this.#replays.get(id)?.state;
  }

  /** Agents seldom close a replay, so one too many ends the user's stalest, and is not refused. */
  async add(id: string, state: ReplayState): Promise<void> {
    const stalest = [...this.#replays]
      .filter(([, other]) => userOf(other.state.owner) === userOf(state.owner))
      .sort(([, a], [, b]) => b.attendedMs - a.attendedMs)
      .slice(limits.replaysPerUser - 1);
    this.#replays.set(id, { state, attendedMs: Date.now(), savedMs: 0 });
    await Promise.all([this.save(id), ...stalest.map(([stale]) => this.close(stale))]);
  }

  async attend(id: string): Promise<void> {
    const replay = this.#replays.get(id);
    if (!replay) return;
    replay.attendedMs = Date.now();
    const dueMs = replay.savedMs + this.#context.unattendedMs / SAVES_PER_UNATTENDED;
    // A full store is no reason to refuse a read.
    if (replay.attendedMs > dueMs) await this.save(id).catch(() => undefined);
  }

  /** Does nothing if the replay was closed during the call that moved it. */
  async save(id: string): Promise<void> {
    const replay = this.#replays.get(id);
    if (!replay) return;
    replay.savedMs = Date.now();
    await this.#context.index.put(subjectOf(id), encode(replay.state));
  }

  async close(id: string): Promise<void> {
    this.#replays.delete(id);
    await this.#context.index.purge(subjectOf(id));
  }

  async closeUnattended(): Promise<void> {
    for (const [id, { attendedMs }] of this.#replays) {
      if (Date.now() - attendedMs > this.#context.unattendedMs) await this.close(id);
    }
  }
}
