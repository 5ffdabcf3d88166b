import { connect, type Socket } from "node:net";
import { KiB } from "../../../protocols/limits.js";
import {
  ACCEPTED,
  CALL,
  NO_AUTH,
  outcomes,
  REPLY,
  RPC_VERSION,
  rpcRecord,
  rpcRecords,
  type XdrItem,
  type XdrReader,
} from "./rpc.js";
import type { Received, Transport } from "./transport.js";
import { CORE, deviceErrors, flags, PORTMAPPER, procedures, reasons } from "./vxi11-numbers.js";

export interface Vxi11Address {
  host: string;
  /** Of the portmapper, or of the core channel itself. */
  port: number;
  device: string;
}

/** A read shows no progress until it is whole, so it must be short enough for a slow scope. */
const READ_BYTES = 256 * KiB;
const MAX_REPLY_BYTES = 2 * READ_BYTES;
/** The least that the specification lets an instrument accept in one write. */
const WRITE_BYTES = 1024;
const [CLIENT_ID, NO_LOCK, NO_WAIT] = [0, 0, 0];

const errorTexts = new Map([
  [deviceErrors.notAccessible, "it has no device of that name"],
  [deviceErrors.outOfResources, "it has no free link"],
  [deviceErrors.locked, "another program has locked it"],
  [deviceErrors.timeout, "it timed out"],
]);

/** A link to one device. Calls go one at a time, and the first failure fails all that follow. */
export class Vxi11Link implements Transport {
  isConnecting = true;
  readonly #timeoutMs: number;
  #socket!: Socket;
  #replies!: AsyncIterator<XdrReader, undefined>;
  #queue: Promise<unknown>;
  #id = 0;
  #callId = 0;
  #isReading = false;
  #abortedBy: Error | undefined;

  constructor(address: Vxi11Address, timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
    this.#queue = Promise.resolve();
    this.#dial(address.host, address.port);
    void this.#next(() => this.#open(address));
  }

  write(message: Buffer): void {
    void this.#next(async () => {
      for (let rest = message; rest.length > 0;) {
        const part = rest.subarray(0, WRITE_BYTES);
        const flag = part.length === rest.length ? flags.end : 0;
        const reply = await this.#core("write", this.#id, this.#timeoutMs, NO_WAIT, flag, part);
        const taken = reply.uint();
        if (taken === 0) throw new Error("it took none of a command");
        rest = rest.subarray(taken);
      }
    });
  }

  async read(): Promise<Received> {
    this.#isReading = true;
    const received = await this.#next(async () => {
      // The instrument's time limit is the longer, so that the caller is the one to report a silence.
      const waitMs = this.#timeoutMs + 500;
      for (;;) {
        const reply = await this.#core("read", this.#id, READ_BYTES, waitMs, NO_WAIT, 0, 0);
        const [endsMessage, bytes] = [(reply.uint() & reasons.end) !== 0, reply.opaque()];
        if (endsMessage || bytes.length > 0) return { bytes, endsMessage };
      }
    });
    this.#isReading = false;
    return received;
  }

  abort(reason: Error): void {
    this.#abortedBy ??= reason;
    this.#socket.destroy(reason);
  }

  /** An instrument has few links, and some keep one that is dropped without a word. */
  close(): void {
    const drop = (): void => this.abort(new Error("the link is closed"));
    if (this.isConnecting || this.#isReading) return drop();
    const limit = setTimeout(drop, this.#timeoutMs).unref();
    void this.#next(() => this.#core("destroyLink", this.#id))
      .then(drop, drop)
      .then(() => clearTimeout(limit));
  }

  #next<T>(step: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(step);
    // A failure shows in the next read.
    done.catch(() => undefined);
    return (this.#queue = done);
  }

  #dial(host: string, port: number): void {
    this.#socket = connect({ host, port, noDelay: true }).on("error", () => undefined);
    this.#replies = rpcRecords(this.#socket, MAX_REPLY_BYTES);
  }

  async #open({ host, device }: Vxi11Address): Promise<void> {
    const wanted = [CORE.program, CORE.version, PORTMAPPER.overTcp, 0];
    const port = (await this.#call(PORTMAPPER, PORTMAPPER.getPort, wanted))?.uint();
    if (port !== undefined) {
      if (port === 0 || port > 65_535) throw new Error("its portmapper knows of no VXI-11 server");
      this.#socket.destroy();
      this.#dial(host, port);
    }
    const name = Buffer.from(device, "latin1");
    this.#id = (await this.#core("createLink", CLIENT_ID, NO_LOCK, NO_WAIT, name)).uint();
    this.isConnecting = false;
    // A clear drops any reply that an earlier link left. Not every instrument has it, so its result is ignored.
    await this.#call(CORE, procedures.clear, [this.#id, 0, NO_WAIT, this.#timeoutMs]);
  }

  async #core(name: keyof typeof procedures, ...args: XdrItem[]): Promise<XdrReader> {
    const reply = await this.#call(CORE, procedures[name], args);
    if (!reply) throw new Error("it does not serve VXI-11 on that port");
    const error = reply.uint();
    if (error === deviceErrors.none) return reply;
    throw new Error(errorTexts.get(error) ?? `it gave VXI-11 error ${error}`);
  }

  /** The results, or undefined if the server has no such program or procedure. */
  async #call(
    { program, version }: typeof CORE,
    procedure: number,
    args: XdrItem[],
  ): Promise<XdrReader | undefined> {
    if (this.#abortedBy) throw this.#abortedBy;
    const header = [++this.#callId, CALL, RPC_VERSION, program, version, procedure];
    this.#socket.write(rpcRecord(...header, ...NO_AUTH, ...NO_AUTH, ...args));
    const { value: reply } = await this.#replies.next();
    if (!reply) throw new Error("it closed the connection");
    if (reply.uint() !== this.#callId || reply.uint() !== REPLY || reply.uint() !== ACCEPTED)
      throw new Error("it refused an RPC call, or answered another");
    reply.skipAuth();
    return reply.uint() === outcomes.success ? reply : undefined;
  }
}
