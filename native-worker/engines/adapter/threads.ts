import { BrokerError } from "../../../protocols/errors.js";
import type { Thread } from "../../../protocols/model/debug.js";
import type { DapSession } from "./session.js";

export interface ThreadHandle {
  session: DapSession;
  /** The adapter's id. */
  id: number;
}

/** A thread keeps its adapter's id, unless a thread of another child session has it already. */
export class Threads {
  readonly #byId = new Map<number, ThreadHandle>();

  idOf(thread: ThreadHandle): number {
    for (let id = Math.max(1, thread.id); ; id++) {
      const holder = this.#byId.get(id) ?? thread;
      if (holder.session !== thread.session || holder.id !== thread.id) continue;
      this.#byId.set(id, holder);
      return id;
    }
  }

  async list(sessions: DapSession[]): Promise<Thread[]> {
    const lists = sessions.map(async (session) => {
      const { threads } = await session.connection.ask("threads", {});
      return threads.map(({ id, name = "" }) => ({ id: this.idOf({ session, id }), name }));
    });
    return (await Promise.all(lists)).flat();
  }

  /** The thread with our id `threadId`; with none, the first that there is. */
  async find(sessions: DapSession[], threadId?: number): Promise<ThreadHandle> {
    const living = await this.list(sessions);
    const found = living.find(({ id }) => id === (threadId ?? id));
    const thread = found && this.#byId.get(found.id);
    if (thread) return thread;
    throw new BrokerError("NOT_FOUND", `The program has no thread ${threadId ?? "yet"}.`, {
      remedy: `Its threads are: ${living.map(({ id }) => id).join(", ") || "none"}.`,
    });
  }
}
