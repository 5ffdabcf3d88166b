// A host program's objects, called and heard in the words of a profile.
import { within } from "../../../protocols/runtime/async.js";
import { BrokerError, cancelled, messageOf, unsupported } from "../../../protocols/errors.js";
import { Apartment, objectsIn, type ComObject } from "../../addon/apartment.js";
import { byReference, typed } from "../../addon/variants.js";
import { Win32Error } from "../../addon/win32-error.js";
import { defaultSourceOf } from "./events.js";
import {
  stopTables,
  type Call,
  type CallName,
  type EventName,
  type Format,
  type Profile,
} from "./profile.js";
import { readTable, type Page, type Table } from "./tables.js";

export type Values = Record<string, unknown>;

export interface Answer {
  result?: unknown;
  total?: unknown;
}

export interface ConnectionOptions {
  profile: Profile;
  callTimeoutMs: number;
  /** A host that shows a dialog may leave a call unanswered without being hung. */
  showsDialog(): boolean;
  /** The host has hung or died. The call that found this out fails with the same error. */
  onLost?(error: BrokerError): void;
}

const profileRemedy = "Compare the profile with what `scopebus com probe` shows of the class.";

export class ComConnection {
  readonly profile: Profile;
  readonly #options: ConnectionOptions;
  readonly #apartment = new Apartment();
  /** The main apartment and the others, which are for calls that last while the script runs. */
  readonly #apartments = [this.#apartment];
  #closed = false;
  readonly #objects = new Map<string, Promise<ComObject>>();
  /** Objects that the server gave us since the script last moved. */
  readonly #kept = new Set<ComObject>();

  constructor(options: ConnectionOptions) {
    this.profile = options.profile;
    this.#options = options;
  }

  /** `name` is undefined for an event that the profile does not list. */
  listen(
    program: string | undefined,
    listener: (name: EventName | undefined, values: Values) => void,
  ): Promise<void> {
    return this.#bounded("connecting", async () => {
      const object = await this.#object("debugger");
      const source = await defaultSourceOf(object, program);
      const events = new Map(
        Object.entries(this.profile.events).map(([name, event]) => [
          dispidOf(event.member, source.members),
          { name: name as EventName, fields: event.arguments },
        ]),
      );
      await object.advise(source, (dispid, args) => {
        const { name, fields = [] } = events.get(dispid) ?? {};
        const named = fields.flatMap((field, at) => (field ? [[field, args[at]] as const] : []));
        // Only tables are read later; any other object would pile up while the script runs.
        const values = Object.fromEntries(named);
        for (const arg of args) {
          if (stopTables.some((table) => values[table] === arg)) this.#keep(arg);
          else for (const unwanted of objectsIn(arg)) unwanted.release();
        }
        listener(name, values);
      });
    });
  }

  call(name: CallName, values: Values = {}, extraMs = 0): Promise<Answer> {
    const invoke = async (): Promise<Answer> => {
      const call = this.#callNamed(name);
      return this.#invoke(await this.#object(call.on), call, values);
    };
    return this.#bounded(name, invoke, extraMs);
  }

  /** Calls with no time limit, and on a thread of its own, so that other calls can pass it. */
  async callAside(name: CallName, values: Values = {}): Promise<void> {
    const call = this.#callNamed(name);
    const lane = `${name === "launch" ? "launch" : "move"} on ${call.on}`;
    const object = await this.#bounded(name, () => this.#once(lane, () => this.#aside(call.on)));
    await this.#invoke(object, call, values).catch((error: unknown) => this.#fail(name, error));
  }

  table<F extends string>(
    payload: unknown,
    format: Format<F> | undefined,
    page?: Page,
  ): Promise<Table<F>> {
    if (!format) return Promise.resolve({ rows: [], total: 0 });
    const read = (): Promise<Table<F>> => readTable(payload, format, (v) => this.#keep(v), page);
    return this.#bounded(`reading ${format.encoding}`, read);
  }

  /** Lets go of the objects of the last stop. */
  releaseKept(): void {
    for (const object of this.#kept) object.release();
    this.#kept.clear();
  }

  close(): void {
    this.#closed = true;
    for (const apartment of this.#apartments) apartment.close();
  }

  async #aside(role: Call["on"]): Promise<ComObject> {
    const object = await this.#object(role);
    if (this.#closed) throw cancelled();
    const apartment = new Apartment();
    this.#apartments.push(apartment);
    return apartment.borrow(object);
  }

  #callNamed(name: CallName): Call {
    const call = this.profile.calls[name];
    if (call) return call;
    throw unsupported(
      `With the profile ${this.profile.name}, ${name}`,
      `If the host program can do it, add calls.${name} to the profile.`,
    );
  }

  #object(role: Call["on"]): Promise<ComObject> {
    const { classes } = this.profile;
    const name = classes[role] ?? classes.debugger;
    return this.#once(name, () => this.#apartment.create(name, { preferRunning: true }));
  }

  #once(key: string, make: () => Promise<ComObject>): Promise<ComObject> {
    const object = this.#objects.get(key) ?? make();
    this.#objects.set(key, object);
    return object;
  }

  async #invoke(object: ComObject, call: Call, values: Values): Promise<Answer> {
    const args = call.arguments.map((argument) => argumentFrom(argument, values));
    const { value, outputs } = await object.invoke(call.member, args);
    this.#keep([value, outputs]);
    const names = call.arguments.flatMap((a) => (a instanceof Object && "out" in a ? a.out : []));
    return {
      [call.returns]: value,
      ...Object.fromEntries(names.map((name, at) => [name, outputs[at]])),
    };
  }

  #keep(value: unknown): void {
    for (const object of objectsIn(value)) this.#kept.add(object);
  }

  #bounded<T>(what: string, work: () => Promise<T>, extraMs = 0): Promise<T> {
    const limitMs = this.#options.callTimeoutMs + extraMs;
    const late = (): BrokerError =>
      this.#options.showsDialog()
        ? new BrokerError("TIMEOUT", `A dialog is keeping the host program from ${what}.`, {
            remedy: "Answer it with the ui_modal tools.",
          })
        : this.#lost(`The host program is hung: no answer to ${what} in ${limitMs} ms.`);
    return within(limitMs, work(), late).catch((error: unknown) => this.#fail(what, error));
  }

  #fail(what: string, cause: unknown): never {
    if (cause instanceof BrokerError) throw cause;
    if (cause instanceof Win32Error && cause.serverIsGone) {
      throw this.#lost(`The host program has gone. ${cause.message}`);
    }
    const message = `The host program failed at ${what}. ${messageOf(cause)}`;
    throw new BrokerError("ENGINE_FAILED", message, { remedy: profileRemedy, cause });
  }

  #lost(message: string): BrokerError {
    const error = hostLost(message);
    this.#options.onLost?.(error);
    return error;
  }
}

export const hostLost = (message: string): BrokerError =>
  new BrokerError("ENGINE_FAILED", message, {
    remedy: "Launch again. If the program is still on the bench's screen, close it first.",
  });

/** What the server itself raised about a script or an expression is that script's error. */
export function asScriptError(error: unknown): never {
  const cause = error instanceof BrokerError ? error.cause : undefined;
  if (!(cause instanceof Win32Error) || !cause.raised) throw error;
  const code = cause.code === "ERROR_TIMEOUT" ? "TIMEOUT" : "SCRIPT_ERROR";
  throw new BrokerError(code, cause.description, { remedy: "Correct it and try again.", cause });
}

function argumentFrom(argument: Call["arguments"][number], values: Values): unknown {
  if (argument instanceof Object) {
    if ("out" in argument) return byReference(argument.type);
    return typed(argument.type, argumentFrom(argument.value, values));
  }
  const isPlaceholder = typeof argument === "string" && argument.startsWith("$");
  return isPlaceholder ? (values[argument.slice(1)] ?? "") : argument;
}

function dispidOf(member: string | number, known: { name: string; dispid: number }[]): number {
  if (typeof member === "number") return member;
  const found = known.find(({ name }) => name.toLowerCase() === member.toLowerCase());
  if (found) return found.dispid;
  throw new BrokerError("ENGINE_FAILED", `The host program names no event ${member}.`, {
    remedy: `${profileRemedy} Where it has no type information, give the event's DISPID.`,
  });
}
