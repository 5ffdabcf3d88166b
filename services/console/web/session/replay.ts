import { SerialQueue } from "../../../../protocols/runtime/async.js";
import { call, callOnLeaving, Failure } from "../lib/api.js";

type Work<T> = (sessionId: string) => Promise<T>;

export const isRecording = (id: string): boolean => id.startsWith("sha256:");

/** The broker's replay of a session or of a recording, opened when it is first needed. */
export class RemoteReplay {
  readonly #id: string;
  readonly #turns = new SerialQueue();
  #sessionId: string | undefined;

  constructor(id: string) {
    this.#id = id;
  }

  /** For calls about the whole session. Only a recording needs its replay for those. */
  whole<T>(work: Work<T>): Promise<T> {
    return isRecording(this.#id) ? this.at(Number.MAX_SAFE_INTEGER, work) : work(this.#id);
  }

  /** Calls take turns, because a replay stands at one place at a time. */
  at<T>(seq: number, work: Work<T>): Promise<T> {
    return this.#turns.run(async () => work(await this.#seek(seq)));
  }

  /** The replay opens again when it is next needed. */
  close(): void {
    if (this.#sessionId) callOnLeaving("debug_disconnect", { sessionId: this.#sessionId });
    this.#sessionId = undefined;
  }

  async #seek(at: number): Promise<string> {
    const sessionId = this.#sessionId;
    try {
      if (sessionId) return await call("replay_seek", { sessionId, at }).then(() => sessionId);
    } catch (error) {
      // The broker closes a replay that is left unused, as in a tab that was out of sight.
      if (Failure.from(error).code !== "NO_SESSION") throw error;
    }
    const origin = isRecording(this.#id) ? { file: this.#id } : { sessionId: this.#id };
    const opened = await call("session_replay", { ...origin, at });
    return (this.#sessionId = opened.sessionId as string);
  }
}
