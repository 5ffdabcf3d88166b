import type { DataOf } from "../../protocols/events/envelope.js";
import { systemEvents, type SystemEvent } from "../../protocols/events/system.js";
import { log as subjects } from "../../protocols/wire/subjects.js";
import type { StoredMessage, Stream } from "../../protocols/transport/stream.js";
import { eventIn } from "./format.js";

type Removal = DataOf<SystemEvent, "retention.session">;

/** The sessions that retention has removed, by the log's own account. */
export class RetiredSessions {
  readonly #log: Stream;
  readonly #bySubject = new Map<string, Removal>();
  #readUpTo = 0;

  constructor(log: Stream) {
    this.#log = log;
  }

  async includes({ subject, position }: StoredMessage): Promise<boolean> {
    return this.#known(() => position <= (this.#bySubject.get(subject)?.lastPosition ?? 0));
  }

  /** Whether some removed session may have had an event there. */
  async spans(position: number): Promise<boolean> {
    return this.#known(() =>
      [...this.#bySubject.values()].some(
        ({ firstPosition, lastPosition }) => firstPosition <= position && position <= lastPosition,
      ),
    );
  }

  /** Retention may be at work while we verify, so before saying no we read what is new. */
  async #known(holds: () => boolean): Promise<boolean> {
    if (holds()) return true;
    for await (const { position, bytes } of this.#log.read(subjects.system, this.#readUpTo + 1)) {
      this.#readUpTo = position;
      const event = eventIn(bytes);
      if (event?.type !== "retention.session") continue;
      const removal = systemEvents[event.type].safeParse(event.data).data;
      if (removal) this.#bySubject.set(subjects.session(removal.sessionId), removal);
    }
    return holds();
  }
}
