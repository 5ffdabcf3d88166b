import { setTimeout as delay } from "node:timers/promises";
import { SerialQueue } from "../../protocols/runtime/async.js";
import { auditSubject, type AuditQuestions } from "../../protocols/wire/audit-link.js";
import { answerOn } from "../../protocols/wire/calls.js";
import { BrokerError, messageOf } from "../../protocols/errors.js";
import type { Logger } from "../../protocols/runtime/logger.js";
import { SigningKey } from "../../protocols/runtime/signing.js";
import { streams } from "../../protocols/wire/streams.js";
import { Bus } from "../../protocols/transport/bus.js";
import { Stream } from "../../protocols/transport/stream.js";
import { Copier } from "./copier.js";
import { Copy, type View } from "./copy.js";
import { queryHolders } from "./holders.js";
import { lockFolder, type Lock } from "./lock.js";
import { queryEvents } from "./query.js";
import { verifyLog } from "./verify.js";

/** One write and one fsync serve all that came in this time, so a step does not feel them. */
const BATCH_MS = 500;

export interface AuditOptions {
  url: string;
  ca?: string | undefined;
  /** A token of the CORE account. */
  token: string;
  /** The private key, as PEM. */
  signingKey: string;
  /** Where the copy is. */
  folder: string;
  logger: Logger;
}

/** Copies the log, and answers the broker's questions about the copy. */
export class AuditService {
  /** Whether the last try at copying worked. */
  isReady = false;
  readonly #bus: Bus;
  readonly #log: Stream;
  readonly #copy: Copy;
  readonly #copier: Copier;
  readonly #logger: Logger;
  readonly #closing = new AbortController();
  readonly #verifying = new SerialQueue();
  #lock: Lock | undefined;

  private constructor(bus: Bus, log: Stream, copy: Copy, logger: Logger) {
    this.#bus = bus;
    this.#log = log;
    this.#copy = copy;
    this.#logger = logger;
    this.#copier = new Copier(log, copy, logger);
    bus.onLink(() => this.#copier.compareAgain());
  }

  static async start(options: AuditOptions): Promise<AuditService> {
    const { url, ca, token, folder, logger } = options;
    const copy = new Copy(folder, new SigningKey(options.signingKey));
    const bus = await Bus.connect({ url, ca, jwt: token, waitForServer: true });
    // The broker makes the stream, since only it knows how many replicas there are to be.
    const service = new AuditService(bus, await Stream.attach(bus, streams.log.name), copy, logger);
    await service.#takeFolder();
    void service.#keepCopying();
    return service;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    if (this.#lock && this.#bus.isUp) await this.#copier.catchUp().catch(() => undefined);
    await this.#bus.close();
    await this.#copier.idle();
    await this.#lock?.close();
  }

  /** A second service on the same folder stands by, and takes over when the first has gone. */
  async #takeFolder(): Promise<boolean> {
    if (this.#lock) return true;
    this.#lock = await lockFolder(this.#copy.folder);
    if (!this.#lock) return false;
    const latest = (): Promise<View> => this.#catchUp().then(() => this.#copier.view());
    this.#answer("copied", () => this.#catchUp());
    this.#answer("query", async ({ args, reader }) =>
      (args.holders ? queryHolders : queryEvents)((await latest()).segments, args, reader),
    );
    this.#answer("verify", ({ after }) =>
      this.#verifying.run(async () => verifyLog(this.#log, await latest(), after)),
    );
    await this.#bus.flush();
    return true;
  }

  async #keepCopying(): Promise<void> {
    const { signal } = this.#closing;
    let lastTrouble: string | undefined;
    while (!signal.aborted) {
      const trouble = await this.#copyOnce().catch(messageOf);
      if (trouble !== lastTrouble && !signal.aborted) {
        if (trouble) this.#logger.warn({ why: trouble }, "The log is not being copied");
        else this.#logger.info({}, "The log is being copied again");
      }
      lastTrouble = trouble;
      this.isReady = trouble === undefined;
      await delay(BATCH_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Gives what stands in the way, if anything does. */
  async #copyOnce(): Promise<string | undefined> {
    if (!(await this.#takeFolder())) return "another audit service has the folder";
    if (!this.#bus.isUp) return "nats-server cannot be reached";
    await this.#catchUp();
    return undefined;
  }

  #catchUp(): Promise<number> {
    return this.#copier.catchUp().catch((cause: unknown) => {
      if (cause instanceof BrokerError) throw cause;
      throw new BrokerError("STORE_UNAVAILABLE", `The audit copy failed: ${messageOf(cause)}.`, {
        remedy: "Check that the audit service's folder can be written, and its disk has room.",
        cause,
      });
    });
  }

  #answer<T extends keyof AuditQuestions>(topic: T, handle: AuditQuestions[T]): void {
    answerOn(this.#bus, auditSubject(topic), handle as (question: unknown) => unknown);
  }
}
