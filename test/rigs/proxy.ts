import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

type Direction = "up" | "down";

/** A loopback TCP relay to nats-server, which a test can cut, slow down or make lose data. */
export class LinkProxy {
  delayMs = 0;
  /** Data that this matches is swallowed, and the connection is then cut. */
  cutOn: ((text: string, direction: Direction) => boolean) | undefined;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((socket) => this.#relay(socket));
  readonly #target: URL;
  #isCut = false;

  private constructor(target: string) {
    this.#target = new URL(target);
  }

  static async to(target: string) {
    const proxy = new LinkProxy(target);
    await once(proxy.#server.listen(0, "127.0.0.1"), "listening");
    return proxy;
  }

  get url() {
    return `nats://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  cut() {
    this.#isCut = true;
    this.cutOn = undefined;
    for (const socket of this.#sockets) socket.destroy();
  }

  restore() {
    this.#isCut = false;
  }

  async close() {
    this.cut();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #relay(near: Socket) {
    if (this.#isCut) return near.destroy();
    const far = connect(Number(this.#target.port), this.#target.hostname);
    this.#pipe(near, far, "up");
    this.#pipe(far, near, "down");
  }

  #pipe(from: Socket, to: Socket, direction: Direction) {
    this.#sockets.add(from.setNoDelay());
    // Chained, so that a change of delay cannot reorder the bytes.
    let sent = Promise.resolve();
    from.on("error", () => undefined);
    from.on("close", () => {
      this.#sockets.delete(from);
      to.destroy();
    });
    from.on("data", (data) => {
      if (this.cutOn?.(data.toString("latin1"), direction)) return this.cut();
      const due = this.delayMs > 0 && new Promise((resolve) => setTimeout(resolve, this.delayMs));
      sent = sent.then(() => due).then(() => void to.write(data));
    });
  }
}
