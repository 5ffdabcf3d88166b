import type { Logged } from "../../../protocols/events/envelope.js";
import { encode } from "../../../protocols/runtime/json.js";
import { timeouts } from "../../../protocols/limits.js";
import { edge } from "../../../protocols/wire/subjects.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import { publicEvent } from "../store/event-page.js";

const WATCH_MS = timeouts.watchRenewMs * 3;

/** Pushes new events to those who asked lately. A watcher that vanishes just stops asking. */
export class Watchers {
  readonly #bus: Bus;
  /** By log subject, then by user: when the watch lapses. */
  readonly #watches = new Map<string, Map<string, number>>();

  constructor(edgeBus: Bus) {
    this.#bus = edgeBus;
  }

  renew(subject: string, user: string): void {
    const users = this.#watches.get(subject) ?? new Map<string, number>();
    this.#watches.set(subject, users.set(user, Date.now() + WATCH_MS));
  }

  push(event: Logged): void {
    const users = this.#watches.get(event.subject);
    if (!users) return;
    const bytes = encode(publicEvent(event));
    for (const user of users.keys()) this.#bus.publish(edge.events(user, event.subject), bytes);
  }

  forget(isGone: (user: string, untilMs: number) => boolean): void {
    for (const [subject, users] of this.#watches) {
      for (const [user, untilMs] of users) if (isGone(user, untilMs)) users.delete(user);
      if (users.size === 0) this.#watches.delete(subject);
    }
  }
}
