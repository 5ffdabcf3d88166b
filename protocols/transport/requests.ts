import { createInbox, type Msg, type MsgHdrs, type NatsConnection } from "nats";

/** Why a request got no answer. Only after `timeout` and `closed` may it have been acted on. */
export class NoAnswer extends Error {
  override readonly name = "NoAnswer";
  readonly why: "nobody-listens" | "offline" | "timeout" | "closed";

  constructor(why: NoAnswer["why"]) {
    super(`No answer: ${why}`);
    this.why = why;
  }

  get mayHaveArrived(): boolean {
    return this.why === "timeout" || this.why === "closed";
  }
}

/** The server's own word that nobody listened to a message with this reply subject. */
export const isUndelivered = ({ headers }: Msg): boolean => headers?.code === 503;

/**
 * The requests of one connection that wait for a reply. The client's own would go on waiting
 * over a lost link, and makes an error, stack trace and all, for each one that succeeds.
 */
export class Requests {
  readonly #connection: NatsConnection;
  readonly #inbox: string;
  readonly #waiting = new Map<string, (outcome: Uint8Array | NoAnswer) => void>();
  #count = 0;

  constructor(connection: NatsConnection, inboxPrefix?: string) {
    this.#connection = connection;
    this.#inbox = createInbox(inboxPrefix);
  }

  send(
    subject: string,
    data: Uint8Array,
    timeoutMs: number,
    headers?: MsgHdrs,
  ): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.#count === 0) this.#listen();
      const reply = `${this.#inbox}.${++this.#count}`;
      this.#connection.publish(subject, data, { reply, headers });
      const timer = setTimeout(() => settle(new NoAnswer("timeout")), timeoutMs);
      const settle = (outcome: Uint8Array | NoAnswer): void => {
        clearTimeout(timer);
        this.#waiting.delete(reply);
        if (outcome instanceof NoAnswer) reject(outcome);
        else resolve(outcome);
      };
      this.#waiting.set(reply, settle);
    });
  }

  /** A reply sent while our link is down is gone, so there is no use in waiting for it. */
  giveUp(): void {
    for (const settle of this.#waiting.values()) settle(new NoAnswer("closed"));
  }

  #listen(): void {
    this.#connection.subscribe(`${this.#inbox}.*`, {
      callback: (error, message) => {
        if (error) return;
        const settle = this.#waiting.get(message.subject);
        settle?.(isUndelivered(message) ? new NoAnswer("nobody-listens") : message.data);
      },
    });
  }
}
