import { LRUCache } from "lru-cache";
import type { ClientEvent, ClientState } from "../../../protocols/events/client.js";
import { log, stored } from "../../../protocols/wire/subjects.js";
import type { Call } from "./call.js";
import type { BrokerContext } from "../context.js";
import { Journal } from "../store/journal.js";

const CLIENTS_CACHED = 1000;

/** Each client's default session, and what it has set for its next launch. */
export class Clients {
  readonly #journals: LRUCache<string, Journal<ClientState, ClientEvent>>;

  constructor(context: BrokerContext) {
    this.#journals = new LRUCache({
      max: CLIENTS_CACHED,
      ignoreFetchAbort: true,
      fetchMethod: (subject) =>
        Journal.open<ClientState, ClientEvent>(context.log, subject, {
          initial: { breakpoints: [] },
          evolve: (_state, event) => event.data,
          lastOnly: true,
        }),
    });
    // Some broker has written the subject since we read it.
    context.core.subscribe(stored(log.client("*/*")), (message) => {
      const subject = message.subject.slice(stored("").length);
      if (this.#journals.has(subject)) this.#journals.delete(subject);
    });
    context.core.onLink(() => this.#journals.clear());
  }

  async get(client: string): Promise<ClientState> {
    return (await this.#journals.forceFetch(log.client(client))).state;
  }

  async update(
    { caller, author }: Call,
    change: (state: ClientState) => ClientState,
  ): Promise<void> {
    const journal = await this.#journals.forceFetch(log.client(caller.client));
    await journal.change((state) => {
      const data = change(state);
      const same = JSON.stringify(data) === JSON.stringify(state);
      return same ? [] : [{ type: "client.changed", data, ...author }];
    });
  }

  /** Makes a session or a replay the one that the client's calls mean when they name none. */
  selectSession(call: Call, sessionId: string): Promise<void> {
    return this.update(call, (state) => ({ ...state, sessionId }));
  }
}
