// COM objects, as promises. Each Apartment is a thread, so a hung server holds up only its own.
import { deferred, type Deferred } from "../../protocols/runtime/async.js";
import { addon, type ApartmentMessage, type NativeEvent } from "./native.js";
import { fromOleDate, toOleDate, Typed, variantTypes } from "./variants.js";
import { Win32Error } from "./win32-error.js";

export interface MemberInfo {
  dispid: number;
  name: string;
  kind: "method" | "get" | "put" | "property";
  vt: number;
  parameters: { name: string; vt: number; optional: boolean }[];
}

/** With no type information, only `iid` is known. */
export interface InterfaceInfo {
  iid: string;
  name?: string;
  isDispinterface?: boolean;
  members: MemberInfo[];
}

export interface Description {
  incoming?: InterfaceInfo;
  /** The object's events, with the default interface first. */
  sources: InterfaceInfo[];
}

/** Objects among the arguments are the listener's to release. */
export type Listener = (dispid: number, args: unknown[]) => void;

type Member = string | number;

const dispatchFlags = { call: 1 | 2, get: 2, put: 4, putReference: 8 };

export class Apartment {
  readonly #native = new (addon().Apartment)((messages) => this.#receive(messages));
  readonly #pending = new Map<number, Deferred<unknown> & { subject?: string }>();
  /** By object, then by interface. */
  readonly listeners = new Map<number, Map<string, Listener>>();
  #lastId = 0;
  #closed = false;

  /** `name` is a CLSID in braces, or a ProgID. */
  async create(name: string, { preferRunning = false } = {}): Promise<ComObject> {
    const made = await this.request("create", { name, preferRunning }, name);
    const { object, clsid } = made as { object: number; clsid: string };
    return new ComObject(this, object, clsid);
  }

  /** The same object as one of another apartment, for calls that must not hold that one up. */
  async borrow(object: ComObject): Promise<ComObject> {
    const ticket = await object.apartment.request("lend", { object: object.id });
    return new ComObject(this, (await this.request("borrow", { ticket })) as number);
  }

  objectCount(): Promise<number> {
    return this.request("count", {}) as Promise<number>;
  }

  /** Releases every object. It does not wait: a call in progress is rejected, and left to end. */
  close(): void {
    this.#closed = true;
    this.#native.close();
    this.listeners.clear();
    for (const { reject } of this.#pending.values()) reject(new ApartmentClosed());
    this.#pending.clear();
  }

  async request(operation: string, fields: object, subject?: string): Promise<unknown> {
    if (this.#closed) throw new ApartmentClosed();
    const id = ++this.#lastId;
    this.#native.post({ id, operation, ...fields });
    const answer = { ...deferred<unknown>(), subject };
    this.#pending.set(id, answer);
    return answer.promise;
  }

  encode(value: unknown): unknown {
    if (value instanceof ComObject) {
      if (value.apartment !== this) throw new TypeError("The object is another apartment's.");
      return { vt: variantTypes.object, value: value.id };
    }
    if (value instanceof Date) return { vt: variantTypes.date, value: toOleDate(value) };
    if (value instanceof Typed) return { vt: value.vt, value: this.encode(value.value) };
    if (Array.isArray(value)) return value.map((item) => this.encode(item));
    if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
    throw new TypeError("Only COM objects, arrays, dates and bytes can be passed as objects.");
  }

  decode(native: unknown): unknown {
    if (Array.isArray(native)) return native.map((item) => this.decode(item));
    if (typeof native !== "object" || native === null || !("vt" in native)) return native;
    const { vt, value } = native as Typed;
    if (vt === variantTypes.object) return new ComObject(this, value as number);
    if (vt === variantTypes.date) return fromOleDate(value as number);
    if (vt === variantTypes.uint64) return BigInt.asUintN(64, value as bigint);
    return new Typed(vt, value);
  }

  #receive(messages: ApartmentMessage[]): void {
    for (const message of messages) {
      if ("event" in message) {
        this.#notify(message.event);
        continue;
      }
      const answer = this.#pending.get(message.id);
      this.#pending.delete(message.id);
      if ("error" in message) answer?.reject(new Win32Error(message.error, answer.subject));
      else answer?.resolve(message.result);
    }
  }

  #notify(event: NativeEvent): void {
    const args = this.decode(event.arguments) as unknown[];
    const listener = this.listeners.get(event.object)?.get(event.iid);
    if (listener) listener(event.dispid, args);
    else for (const object of objectsIn(args)) object.release();
  }
}

export class ApartmentClosed extends Error {
  override readonly message = "The connection to the COM server is closed.";
}

/** Lives until it is released, or its apartment is closed. */
export class ComObject {
  /** Looking a name up is a trip to the server, so it is done once. */
  readonly #dispids = new Map<Member, number>();

  constructor(
    readonly apartment: Apartment,
    readonly id: number,
    readonly clsid?: string,
  ) {}

  /** `outputs` has what the server wrote to each `byReference` argument. */
  async invoke(
    member: Member,
    args: unknown[],
    how: keyof typeof dispatchFlags = "call",
  ): Promise<{ value: unknown; outputs: unknown[] }> {
    const { apartment, id: object } = this;
    const known = this.#dispids.get(member) ?? member;
    const fields = {
      object,
      member: known,
      flags: dispatchFlags[how],
      arguments: apartment.encode(args),
    };
    const subject = typeof member === "number" ? `DISPID ${member}` : member;
    const answer = await apartment.request("invoke", fields, subject);
    const { dispid, value, outputs } = answer as {
      dispid: number;
      value: unknown;
      outputs: unknown;
    };
    this.#dispids.set(member, dispid);
    return { value: apartment.decode(value), outputs: apartment.decode(outputs) as unknown[] };
  }

  async call(member: Member, ...args: unknown[]): Promise<unknown> {
    return (await this.invoke(member, args)).value;
  }

  async get(member: Member, ...indexes: unknown[]): Promise<unknown> {
    return (await this.invoke(member, indexes, "get")).value;
  }

  /** The last argument is the value; any before it are indexes. */
  async set(member: Member, ...args: unknown[]): Promise<void> {
    await this.invoke(member, args, args.at(-1) instanceof ComObject ? "putReference" : "put");
  }

  /** The first `limit` items of a collection. */
  async items(limit: number): Promise<unknown[]> {
    const items = await this.apartment.request("items", { object: this.id, limit });
    return this.apartment.decode(items) as unknown[];
  }

  /** `library` is a file to read types from if the object gives none, such as its program. */
  describe(library = ""): Promise<Description> {
    const fields = { object: this.id, clsid: this.clsid, library };
    return this.apartment.request("describe", fields) as Promise<Description>;
  }

  /** Listens to one of `describe().sources` until the object is released. */
  async advise(source: InterfaceInfo, listener: Listener): Promise<void> {
    // The server would call any other kind through a table of functions that our sink lacks.
    if (source.isDispinterface === false) {
      throw new TypeError(`${source.name ?? source.iid} is not a dispinterface.`);
    }
    const { listeners } = this.apartment;
    const own = listeners.get(this.id) ?? new Map<string, Listener>();
    listeners.set(this.id, own.set(source.iid, listener));
    await this.apartment.request("advise", { object: this.id, iid: source.iid });
  }

  release(): void {
    this.apartment.listeners.delete(this.id);
    // The release fails only if the apartment is closed, which has released everything.
    this.apartment.request("release", { object: this.id }).catch(() => undefined);
  }
}

export const objectsIn = (value: unknown): ComObject[] =>
  [value].flat(64 as 1).filter((item) => item instanceof ComObject);
