import { BrokerError, unsupported } from "../protocols/errors.js";
import { decodeAs } from "../protocols/runtime/json.js";
import { commandMessage, type CommandBody, type CommandMessage } from "../protocols/wire/link.js";
import type { Progress } from "../protocols/model/bench.js";
import { handlerOf, operations, type HandlersWith } from "../protocols/operations/index.js";
import { Reporter } from "./link/reporter.js";
import type { Uplink } from "./link/uplink.js";
import type { BenchCall } from "./plugin.js";
import type { WorkerSessions } from "./sessions/sessions.js";

interface CommandParts {
  uplink: Uplink;
  /** Of the bench's own log. */
  reporter: Reporter;
  sessions: WorkerSessions;
  handlers: HandlersWith<BenchCall>;
}

const PROGRESS_EVERY_MS = 200;

/** Runs the broker's commands: each at most once, and none waits for another. */
export class Commands {
  readonly #parts: CommandParts;
  /** Each id, until its deadline, after which a second copy would be refused anyway. */
  readonly #seen = new Map<string, number>();
  readonly #running = new Map<string, AbortController>();

  constructor(parts: CommandParts) {
    this.#parts = parts;
  }

  async receive(bytes: Uint8Array): Promise<void> {
    const { uplink, sessions } = this.#parts;
    const message = decodeAs(commandMessage, bytes);
    const { id, boot, body, deadlineMs } = message;
    if (boot !== uplink.boot) return;
    if (body.to === "cancel") return this.#running.get(id)?.abort();
    if (!this.#isNew(message)) return;

    if (uplink.nowMs > deadlineMs) {
      const late = new BrokerError(
        "TIMEOUT",
        "The command reached the bench too late, and did not run.",
        {
          remedy: "It is safe to give it again.",
        },
      );
      return new Reporter(uplink, body.to === "session" ? body.sessionId : undefined).fail(
        id,
        late,
      );
    }
    return body.to === "session" ? sessions.run(uplink, id, body) : this.#runOnBench(id, body);
  }

  abortAll(): void {
    for (const abort of this.#running.values()) abort.abort();
  }

  #isNew({ id, body, deadlineMs }: CommandMessage): boolean {
    for (const [old, untilMs] of this.#seen) {
      if (untilMs >= this.#parts.uplink.nowMs) break;
      this.#seen.delete(old);
    }
    const key = body.to === "session" ? `${body.sessionId} ${id}` : id;
    return !this.#seen.has(key) && Boolean(this.#seen.set(key, deadlineMs));
  }

  async #runOnBench(commandId: string, body: Extract<CommandBody, { to: "bench" }>): Promise<void> {
    const { reporter, handlers } = this.#parts;
    const abort = new AbortController();
    let toldAtMs = -Infinity;
    const progress = (made: Progress): void => {
      if (performance.now() - toldAtMs < PROGRESS_EVERY_MS) return;
      toldAtMs = performance.now();
      reporter.report({ type: "command.progress", data: { ...made, commandId } });
    };

    this.#running.set(commandId, abort);
    await reporter.settle(commandId, () => {
      const operation = operations.find(({ name }) => name === body.operation);
      const handler = operation && handlerOf(handlers, operation);
      if (!handler)
        throw unsupported(body.operation, "Upgrade scopebus on the bench, or use another.");
      const { args, files, client } = body;
      return handler(args, { files, client, signal: abort.signal, progress });
    });
    this.#running.delete(commandId);
  }
}
