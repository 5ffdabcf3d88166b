import { SerialQueue } from "../../../../protocols/async.js";
import { call } from "../lib/api.js";

type Work<T> = (sessionId: string) => Promise<T>;

export const isRecording = (id: string): boolean => id.startsWith("sha256:");

/** The broker's replay of a session or of a recording, opened when it is first needed. */
export class Replay {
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

  /** In turns, because a replay stands at one place at a time. */
  at<T>(seq: number, work: Work<T>): Promise<T> {
    return this.#turns.run(async () => {
      const origin = isRecording(this.#id) ? { file: this.#id } : { sessionId: this.#id };
      const sessionId = (this.#sessionId ??= (await call("session_replay", origin))
        .sessionId as string);
      await call("replay_seek", { sessionId, at: seq });
      return work(sessionId);
    });
  }
}
