import { BrokerError, unsupported } from "../protocols/errors.js";
import { decodeAs, describeIssues } from "../protocols/runtime/json.js";
import { encodeFailure, encodeReply } from "../protocols/wire/calls.js";
import { commandBody, commandMessage, type CommandBody } from "../protocols/wire/link.js";
import type { Progress } from "../protocols/model/bench.js";
import { handlerOf, operations, type HandlersWith } from "../protocols/operations/index.js";
import type { PastReply, PastRequest } from "../protocols/past-questions.js";
import { Reporter } from "./link/reporter.js";
import type { Uplink } from "./link/uplink.js";
import type { BenchCall } from "./plugin.js";
import type { WorkerSessions } from "./sessions/sessions.js";

interface CommandsOptions {
  uplink: Uplink;
  /** Reports to the bench's own log. */
  reporter: Reporter;
  sessions: WorkerSessions;
  handlers: HandlersWith<BenchCall>;
}

const PROGRESS_EVERY_MS = 200;

/** Runs the broker's commands: each at most once, and none waits for another. */
export class Commands {
  readonly #options: CommandsOptions;
  /** Each id, until its deadline, after which a second copy would be refused anyway. */
  readonly #seen = new Map<string, number>();
  readonly #running = new Map<string, AbortController>();
  /** Work that goes on after its command has been answered, by that command's id. */
  readonly #outlasting = new Map<string, AbortController>();

  constructor(options: CommandsOptions) {
    this.#options = options;
  }

  /** `reply` sends the answer to a question about the past. Every other outcome is a report. */
  async receive(bytes: Uint8Array, reply: (answer: Uint8Array) => void): Promise<void> {
    const { uplink, sessions } = this.#options;
    const { id, boot, body: sent, deadlineMs } = decodeAs(commandMessage, bytes);
    if (boot !== uplink.boot) return;
    if (sent.to === "cancel")
      return (sent.outlasting ? this.#outlasting : this.#running).get(id)?.abort();
    if (!this.#isNew(`${sent.sessionId} ${id}`, deadlineMs)) return;

    const refuse = (why: BrokerError): void =>
      sent.to === "past"
        ? reply(encodeFailure(why))
        : new Reporter(uplink, sent.sessionId).fail(id, why);
    if (uplink.nowMs > deadlineMs) return refuse(tooLate());
    const { data: body, error } = commandBody.safeParse(sent);
    if (error) return refuse(tooNew(`The command (${describeIssues(error)})`));
    if (body.to === "session") return sessions.run(uplink, id, body);
    if (body.to === "bench") return this.#runOnBench(id, body);
    if (body.to === "past")
      reply(await this.#answer(id, body).then(encodeReply).catch(encodeFailure));
  }

  abortAll(): void {
    for (const abort of [...this.#running.values(), ...this.#outlasting.values()]) abort.abort();
  }

  #isNew(key: string, deadlineMs: number): boolean {
    for (const [old, untilMs] of this.#seen) {
      if (untilMs >= this.#options.uplink.nowMs) break;
      this.#seen.delete(old);
    }
    return !this.#seen.has(key) && Boolean(this.#seen.set(key, deadlineMs));
  }

  async #answer(commandId: string, request: PastRequest): Promise<PastReply> {
    const engine = this.#options.sessions.engines.find((each) => each.answer !== undefined);
    if (!engine?.answer) throw tooNew("Running a script again");
    const abort = new AbortController();
    this.#running.set(commandId, abort);
    return engine.answer(request, abort.signal).finally(() => this.#running.delete(commandId));
  }

  async #runOnBench(commandId: string, body: Extract<CommandBody, { to: "bench" }>): Promise<void> {
    const { reporter, handlers } = this.#options;
    const abort = new AbortController();
    let toldAtMs = -Infinity;
    const progress = (made: Progress): void => {
      if (performance.now() - toldAtMs < PROGRESS_EVERY_MS) return;
      toldAtMs = performance.now();
      reporter.report({ type: "command.progress", data: { ...made, commandId } });
    };

    const outlast: BenchCall["outlast"] = (cancel, work) => {
      this.#outlasting.set(commandId, cancel);
      return work().finally(() => this.#outlasting.delete(commandId));
    };

    this.#running.set(commandId, abort);
    await reporter.settle(commandId, () => {
      const operation = operations.find(({ name }) => name === body.operation);
      const handler = operation && handlerOf(handlers, operation);
      if (!handler) throw tooNew(body.operation);
      const args = operation.input.safeParse(body.args);
      if (args.error) throw tooNew(`This use of ${operation.name} (${describeIssues(args.error)})`);
      const { files, client } = body;
      const { signal } = abort;
      return handler(args.data, { id: commandId, files, client, signal, progress, outlast });
    });
    this.#running.delete(commandId);
  }
}

const tooLate = (): BrokerError =>
  new BrokerError("TIMEOUT", "The command reached the bench too late, and did not run.", {
    remedy: "It is safe to give it again.",
  });

/** The broker has checked what it sends, so what fails a check here comes from a newer release. */
const tooNew = (what: string): BrokerError =>
  unsupported(what, "Upgrade scopebus on the bench, or use another.");
