// The declarations at the top of a value change dump (IEEE 1364, section 18).
import { limits } from "../../../../protocols/limits.js";
import { quoted, Unreadable } from "../problems.js";

export interface Variable {
  id: string;
  name: string;
  /** The scopes that hold it, joined by dots. */
  scope: string;
  /** A wire or register is a logic channel for each bit. Text and events are not read. */
  kind: "bits" | "number" | "other";
  width: number;
  /** The numbers of a vector's first and last bit, as in [7:0]. */
  range?: [number, number] | undefined;
}

export const damaged = (what: string): Unreadable =>
  new Unreadable(what, "Save or copy it again; it may have been cut short.");

const UNITS = ["s", "ms", "us", "ns", "ps", "fs"];
const MAX_DEPTH = 200;

export class Header {
  readonly variables: Variable[] = [];
  /** A tick is `count` × 10^-`digits` seconds. */
  timescale: { count: number; digits: number } | undefined;
  readonly #scopes: string[] = [];

  /** Takes the words from a keyword up to its $end. */
  add([keyword, ...words]: string[]): void {
    if (keyword === "$timescale") this.timescale = timescaleOf(words.join(""));
    else if (keyword === "$upscope") this.#scopes.pop();
    else if (keyword === "$scope") {
      if (this.#scopes.length === MAX_DEPTH) throw damaged("its scopes do not end.");
      this.#scopes.push([...this.#scopes.slice(-1), words.at(-1)].join("."));
    } else if (keyword === "$var")
      this.variables.push(variableOf(words, this.#scopes.at(-1) ?? ""));
  }

  /** The variables to read, each with a name of its own. Where not all fit, the narrowest do. */
  choose(notes: string[]): Variable[] {
    // A signal that passes through a port is declared in each scope, often by the same name.
    const distinct = new Map(
      this.variables.toReversed().map((one) => [`${one.id} ${one.name}`, one]),
    );
    const all = this.variables.filter((one) => distinct.get(`${one.id} ${one.name}`) === one);
    const channelsOf = ({ kind, width }: Variable): number => (kind === "bits" ? width : 1);
    let room: number = limits.waveformColumns;
    const fitting = new Set(
      all
        .filter(({ kind }) => kind !== "other")
        .sort((a, b) => channelsOf(a) - channelsOf(b))
        .filter((one) => (room -= channelsOf(one)) >= 0),
    );
    const left = all.filter((one) => !fitting.has(one));
    if (left[0]) {
      notes.push(
        `Variables that hold text or events, or go beyond ${limits.waveformColumns} channels, are left out: ${left.length}, such as ${quoted(left[0].name)}.`,
      );
    }
    const chosen = all.filter((one) => fitting.has(one));
    return chosen.map((one) =>
      one.scope && chosen.some((other) => other.name === one.name && other.scope !== one.scope)
        ? { ...one, name: `${one.scope}.${one.name}` }
        : one,
    );
  }
}

function timescaleOf(text: string): Header["timescale"] {
  const [, count, unit = ""] = /^([\d.]+)(\D+)$/.exec(text) ?? [];
  const digits = 3 * UNITS.indexOf(unit.toLowerCase().replace(/[µμ]/, "u"));
  if (Number(count) > 0 && digits >= 0) return { count: Number(count), digits };
  throw damaged(`its $timescale ${quoted(text)} is not a time.`);
}

function variableOf([type = "", size, id, ...words]: string[], scope: string): Variable {
  const width = Number(size);
  if (id === undefined || words.length === 0 || !Number.isInteger(width) || width < 0)
    throw damaged(
      `a $var lacks its width, identifier or name: ${quoted([type, size, id].join(" "))}.`,
    );
  const reference = words.join(" ").replace(" [", "[");
  const [range = "", first, last] = /\[(-?\d+):(-?\d+)\]$/.exec(reference) ?? [];
  const name = reference.slice(0, reference.length - range.length);
  if (/^(real|shortreal|integer$)/.test(type)) return { id, name, scope, kind: "number", width };
  const kind = /^(string|event)$/.test(type) || width === 0 ? "other" : "bits";
  return { id, name, scope, kind, width, range: range ? [Number(first), Number(last)] : undefined };
}
