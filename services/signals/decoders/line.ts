import type { Bits, Level } from "../bits.js";

/** A channel as two levels. */
export interface Wire {
  bits: Bits;
  /** The time of the edge that first shows at `position`. */
  edgeS: (position: number) => number;
  startS: number;
  endS: number;
  /** The interval between samples, or 0 where edges were recorded with their own times. */
  resolutionS: number;
}

export interface Pulse {
  level: Level;
  startS: number;
  widthS: number;
}

/** How a line is read: upside down, and without the pulses that are narrower than `glitchS`. */
interface Reading {
  invert?: boolean;
  glitchS?: number;
}

/** Enough edges to find a bus's settings from, and few enough to try many settings on. */
const SAMPLE_EDGES = 3000;

/** Walks along a wire, from edge to edge. It lists no edges, since a busy wire has millions. */
export class Line {
  readonly wire: Wire;
  readonly #glitchS: number;
  /** The position of the edge at `nextS`. */
  #position = 0;
  level: Level;
  /** The time of the last edge, or of the wire's start. */
  sinceS: number;
  /** The time of the next edge, or Infinity. */
  nextS = Infinity;

  /** A line that is `like` another is at the same place on the wire. */
  constructor(wire: Wire, { invert = false, glitchS = 0 }: Reading = {}, like?: Line) {
    this.wire = wire;
    this.#glitchS = glitchS;
    this.level = (wire.bits.at(0) ^ Number(invert)) as Level;
    this.sinceS = wire.startS;
    if (like) this.moveTo(like);
    else this.#findNext();
  }

  copy(glitchS = this.#glitchS): Line {
    return new Line(this.wire, { glitchS }, this);
  }

  moveTo(copy: Line): void {
    this.#position = copy.#position;
    this.level = copy.level;
    this.sinceS = copy.sinceS;
    this.nextS = copy.nextS;
  }

  /** Passes the next edge, which must exist. */
  advance(): void {
    this.level ^= 1;
    this.sinceS = this.nextS;
    this.#findNext();
  }

  /** Passes every edge up to and including `timeS`. */
  levelAt(timeS: number): Level {
    while (this.nextS <= timeS) this.advance();
    return this.level;
  }

  /** Passes the next edge that leads to `level`. False if there is none. */
  seek(level: Level): boolean {
    do {
      if (this.nextS === Infinity) return false;
      this.advance();
    } while (this.level !== level);
    return true;
  }

  /** Passes up to `most` whole pulses, which begin at the next edge. */
  pulses(most = SAMPLE_EDGES): Pulse[] {
    const pulses: Pulse[] = [];
    while (this.nextS < Infinity && pulses.length < most) {
      this.advance();
      const { level, sinceS, nextS } = this;
      if (nextS < Infinity) pulses.push({ level, startS: sinceS, widthS: nextS - sinceS });
    }
    return pulses;
  }

  #findNext(): void {
    const { bits, edgeS } = this.wire;
    let position = bits.nextChange(this.#position);
    while (this.#glitchS > 0 && position < bits.length) {
      const back = bits.nextChange(position);
      if (back === bits.length || edgeS(back) - edgeS(position) >= this.#glitchS) break;
      position = bits.nextChange(back);
    }
    this.#position = position;
    this.nextS = position < bits.length ? edgeS(position) : Infinity;
  }
}

/** The first part of a wire, on which settings are tried. */
export function headOf(wire: Wire): Wire {
  const { bits } = wire;
  let end = 0;
  for (let edges = 0; edges <= SAMPLE_EDGES && end < bits.length; edges++)
    end = bits.nextChange(end);
  if (end === bits.length) return wire;
  return { ...wire, bits: bits.subarray(0, end), endS: wire.edgeS(end) };
}
