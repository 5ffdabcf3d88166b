import { LRUCache } from "lru-cache";
import { BrokerError } from "../../../protocols/errors.js";
import * as ids from "../../../protocols/ids.js";
import { decode, encode } from "../../../protocols/json.js";
import { checkBench } from "../admission.js";
import type { Call } from "../call.js";
import type { Parts } from "../handlers/parts.js";
import { noSuchSession } from "../sessions/live-session.js";
import { originKey, type Origin, type Recordings } from "./recordings.js";
import { Replay, type ReplayState } from "./replay.js";

const subjectOf = (id: string): string => `index.replay.${id}`;

const CACHE = { replays: 64, idleMs: 600_000 };

/**
 * The open replays. Who opened what is in the log; where each one stands is only in the index,
 * since scrubbing through a recording is no part of the lab's record.
 */
export class Replays {
  readonly recordings: Recordings;
  readonly #parts: Parts;
  readonly #open: LRUCache<string, Replay>;

  constructor(parts: Parts, recordings: Recordings) {
    this.recordings = recordings;
    this.#parts = parts;
    this.#open = new LRUCache({
      max: CACHE.replays,
      ttl: CACHE.idleMs,
      ttlAutopurge: true,
      updateAgeOnGet: true,
      ignoreFetchAbort: true,
      fetchMethod: async (id) => {
        const state = await this.#stored(id);
        return state && new Replay(id, await recordings.latest(state.origin), state);
      },
    });
  }

  /** What a call names: a file that it attached as `argument`, a session, or a replay of either. */
  async originOf(call: Call, argument: string, sessionId: string | undefined): Promise<Origin> {
    const file = call.attached.files[argument];
    if (file) return { file };
    const id = sessionId ?? (await this.#parts.clients.get(call.caller.client)).sessionId;
    if (id === undefined) {
      throw new BrokerError(
        "NO_SESSION",
        "No session or file was given, and this client has no session.",
        {
          remedy: "Give a sessionId from session_list, or the file of an exported recording.",
        },
      );
    }
    if (!ids.sessionId.safeParse(id).success) throw noSuchSession(JSON.stringify(id));
    const origin = ids.isReplay(id) ? (await this.#stored(id))?.origin : { sessionId: id };
    if (!origin) throw noSuchSession(id);
    checkAccess(call, origin);
    return origin;
  }

  async open(call: Call, origin: Origin, at: number): Promise<Replay> {
    const id = ids.newSessionId(ids.REPLAY_BENCH);
    const state = { origin, owner: call.caller.client, seq: 0, breakpoints: null };
    const replay = new Replay(id, await this.recordings.latest(origin), state);
    replay.seek(at);
    const opened = {
      type: "replay.opened",
      data: { sessionId: id, of: originKey(origin) },
    } as const;
    await this.#parts.benches.require(ids.REPLAY_BENCH).change(call.author, () => [opened]);
    await this.save(replay);
    this.#open.set(id, replay);
    return replay;
  }

  async get(call: Call): Promise<Replay> {
    const id = call.sessionId ?? "";
    const replay = await this.#open.fetch(id);
    if (!replay) throw noSuchSession(id);
    checkAccess(call, replay.state.origin);
    return replay;
  }

  async save({ id, state }: Replay): Promise<void> {
    await this.#parts.context.index.put(subjectOf(id), encode(state));
  }

  async close({ id }: Replay): Promise<void> {
    await this.#parts.context.index.purge(subjectOf(id));
    this.#open.delete(id);
  }

  async #stored(id: string): Promise<ReplayState | undefined> {
    const message = await this.#parts.context.index.last(subjectOf(id));
    return message && (decode(message.bytes) as ReplayState);
  }
}

function checkAccess({ caller }: Call, origin: Origin): void {
  if ("sessionId" in origin) checkBench(caller, ids.benchOf(origin.sessionId));
}
