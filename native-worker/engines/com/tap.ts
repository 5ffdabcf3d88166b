// Puts a class's events in the bench's log as they come, with no profile to interpret them.
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../../../protocols/errors.js";
import { Apartment, ComObject, objectsIn } from "../../addon/apartment.js";
import { Typed } from "../../addon/variants.js";
import type { PluginContext } from "../../plugin.js";
import { HostProgram, waitUntilReady } from "../../windows/host-program.js";
import { watchHost } from "../../windows/watcher.js";
import { defaultSourceOf } from "./events.js";

const RETRY_MS = 5_000;
/** Wine lists a process while it is still loading, and until then reports it as ready. */
const LOADING_MS = 1_000;

/** Listens whenever the class's program is running, and never starts it. Gives a way to stop. */
export function startTap(
  name: string,
  context: Pick<PluginContext, "logger" | "report">,
): () => void {
  const host = new HostProgram({ programs: [], classes: [name], arguments: [] });
  const trace = (channel: string, message: object): void =>
    context.report({ type: "trace", data: { channel, message: { class: name, ...message } } });
  let attached: { pid: number; apartment: Apartment } | undefined;
  let failure: { pid: number; atMs: number } | undefined;

  async function attach(pid: number, apartment: Apartment): Promise<void> {
    await delay(LOADING_MS);
    if (!(await waitUntilReady(pid, RETRY_MS))) throw new Error("The program is not ready yet.");
    const object = await apartment.create(name, { preferRunning: true });
    const source = await defaultSourceOf(object, await host.path());
    const names = new Map(source.members.map((member) => [member.dispid, member.name]));
    await object.advise(source, (dispid, args) => {
      trace("com", { dispid, name: names.get(dispid), arguments: asJson(args) });
      for (const argument of objectsIn(args)) argument.release();
    });
    trace("com.tap", { state: "attached", pid, interface: source.name ?? source.iid });
  }

  function detach(): void {
    attached?.apartment.close();
    attached = undefined;
  }

  const unwatch = watchHost(host, context.logger, async (pids) => {
    if (attached && !pids.includes(attached.pid)) {
      trace("com.tap", { state: "detached", pid: attached.pid });
      detach();
    }
    const [pid] = pids;
    if (attached || pid === undefined) return;
    if (failure?.pid === pid && performance.now() < failure.atMs + RETRY_MS) return;
    try {
      attached = { pid, apartment: new Apartment() };
      await attach(pid, attached.apartment);
    } catch (error) {
      if (failure?.pid !== pid) trace("com.tap", { state: "failed", pid, error: messageOf(error) });
      failure = { pid, atMs: performance.now() };
      detach();
    }
  });

  return () => {
    unwatch();
    detach();
  };
}

/** What JSON cannot hold becomes an object with one key, which says what it was. */
export function asJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asJson);
  if (value instanceof Uint8Array) return { base64: Buffer.from(value).toString("base64") };
  if (value instanceof Date) return { date: value.toJSON() };
  if (value instanceof ComObject) return { object: true };
  if (value instanceof Typed) return { variant: { vt: value.vt, value: value.value } };
  if (typeof value === "bigint") return { integer: String(value) };
  if (typeof value === "number" && !Number.isFinite(value)) return { number: String(value) };
  return value === undefined ? { empty: true } : value;
}
