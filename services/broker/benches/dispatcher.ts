import { encode } from "../../../protocols/json.js";
import { timeouts } from "../../../protocols/limits.js";
import type { CommandBody, CommandMessage } from "../../../protocols/link.js";
import { edge } from "../../../protocols/subjects.js";
import type { Bus } from "../../../protocols/transport/bus.js";

export interface Addressee {
  bench: string;
  boot: string;
}

/** Sends a logged command to its bench, once. */
export class Dispatcher {
  readonly #bus: Bus;
  readonly #broker: string;
  readonly #inFlight = new Map<string, () => void>();

  constructor(edgeBus: Bus, broker: string) {
    this.#bus = edgeBus;
    this.#broker = broker;
    edgeBus.subscribe(edge.undelivered("*", broker, "*"), ({ subject, undelivered }) => {
      if (undelivered) this.#inFlight.get(subject)?.();
    });
  }

  /** Until `outcome` settles, `onUndelivered` is called if the command surely reached nobody. */
  send(
    { bench, boot }: Addressee,
    { id, body }: { id: string; body: CommandBody },
    outcome: Promise<unknown>,
    onUndelivered: () => void,
  ): void {
    if (!this.#bus.isUp) return onUndelivered();
    const reply = edge.undelivered(bench, this.#broker, id);
    const forget = (): boolean => this.#inFlight.delete(reply);
    this.#inFlight.set(reply, onUndelivered);
    outcome.then(forget, forget);
    this.#publish(bench, { id, boot, body }, reply);
  }

  cancel({ bench, boot }: Addressee, id: string): void {
    this.#publish(bench, { id, boot, body: { to: "cancel" } });
  }

  #publish(bench: string, command: Omit<CommandMessage, "deadlineMs">, reply?: string): void {
    const message: CommandMessage = { ...command, deadlineMs: Date.now() + timeouts.deliveryMs };
    this.#bus.publish(edge.command(bench), encode(message), reply);
  }
}
