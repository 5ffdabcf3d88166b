// SPI. A frame is one word in each direction.
import { BrokerError } from "../../../protocols/errors.js";
import type { BusFrame } from "../../../protocols/model/buses.js";
import type { Level } from "../bits.js";
import { clockPeriodS } from "./bit-rate.js";
import { hex, type Decoder } from "./decoder.js";
import { headOf, Line, type Wire } from "./line.js";

export const spi: Decoder<"spi", "clk"> = {
  lines: { clk: /clk|sck|clock/i },
  optionalLines: {
    mosi: /mosi|copi|pico/i,
    miso: /miso|cipo|poci/i,
    cs: /(?<![a-z])n?(cs|ss)[nb]?(?![a-z])|enable|select/i,
  },
  decode(wires, options, emit) {
    const dataWires = [wires.mosi, wires.miso].filter((wire) => wire !== undefined);
    if (dataWires.length === 0) {
      throw new BrokerError("INVALID_ARGUMENT", "SPI needs a line of data.", {
        remedy: "Give its channel as options.mosi or options.miso.",
      });
    }
    const periodS = clockPeriodS(wires.clk) ?? 0;
    const cpol = options.cpol ?? idleLevel(wires.clk);
    const cpha = options.cpha ?? findPhase(wires.clk, dataWires, cpol, periodS);
    const clk = new Line(wires.clk);
    const [mosi, miso] = [wires.mosi, wires.miso].map((wire) => wire && new Line(wire));
    const cs = wires.cs && new Line(wires.cs, { invert: options.csActiveHigh });
    const { wordBits, bitOrder } = options;

    let [selectedS, transfer, partWords] = [NaN, -1, 0];
    let [startS, count, sent, received] = [0, 0, 0, 0];
    while (clk.seek(cpol === cpha ? 1 : 0)) {
      const timeS = clk.sinceS;
      if (cs?.levelAt(timeS) === 1) continue;
      if (cs && cs.sinceS !== selectedS) {
        if (count > 0) partWords++;
        selectedS = cs.sinceS;
        transfer++;
        count = 0;
      }
      if (count === 0) {
        startS = timeS;
        sent = received = 0;
      }
      const shift = bitOrder === "lsb-first" ? count : wordBits - 1 - count;
      if (mosi) sent |= mosi.levelAt(timeS) << shift;
      if (miso) received |= miso.levelAt(timeS) << shift;
      if (++count < wordBits) continue;
      emit(startS, timeS + periodS / 2, undefined, [sent >>> 0, received >>> 0, transfer >>> 0]);
      count = 0;
    }
    if (count > 0) partWords++;
    return {
      found: { cpol, cpha },
      clockHz: periodS > 0 ? 1 / periodS : undefined,
      notes: [
        ...(partWords > 0 ? [`Words of fewer than ${wordBits} bits, left out: ${partWords}.`] : []),
        ...(cs && transfer < 0
          ? ["The clock never runs while cs is active. See csActiveHigh."]
          : []),
      ],
    };
  },
  fieldsOf([mosi, miso, transfer], options) {
    // Spreading each field in would take longer than decoding it.
    const fields: Omit<BusFrame, "timeS"> = {};
    if (options.mosi !== undefined) fields.mosi = mosi;
    if (options.miso !== undefined) fields.miso = miso;
    if (options.cs !== undefined) fields.transfer = transfer;
    return fields;
  },
  label: ({ mosi, miso }) =>
    [mosi, miso]
      .filter((word) => word !== undefined)
      .map(hex)
      .join("/"),
};

/** The level at which a clock more often pauses. A capture's two ends count as pauses. */
function idleLevel(clock: Wire): Level {
  const line = new Line(clock);
  const first = line.level;
  const pulses = line.pulses();
  const pauses = pulses
    .filter(
      ({ widthS }, at) => widthS > 2 * (pulses[at - 2]?.widthS ?? Infinity) + clock.resolutionS,
    )
    .map(({ level }) => level);
  const votes = [first, clock.bits.at(clock.bits.length - 1), ...pauses];
  const high = votes.filter((level) => level === 1).length;
  return 2 * high === votes.length ? first : 2 * high > votes.length ? 1 : 0;
}

/** Data changes in the half of a cycle before the edge on which it is read. */
function findPhase(clock: Wire, dataWires: Wire[], cpol: Level, periodS: number): Level {
  const head = headOf(clock);
  let activeOverIdle = 0;
  for (const wire of dataWires) {
    const clk = new Line(head);
    for (const data = new Line(wire); data.nextS < head.endS; data.advance()) {
      // Data that changes with an edge of the clock may cross its threshold a little before it.
      const level = clk.levelAt(data.nextS + periodS / 16);
      if (clk.nextS - data.nextS < periodS) activeOverIdle += level === cpol ? -1 : 1;
    }
  }
  return activeOverIdle > 0 ? 1 : 0;
}
