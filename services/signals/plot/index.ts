import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { BrokerError } from "../../../protocols/errors.js";
import type { Args } from "../../../protocols/operations/index.js";
import type { Comparison } from "../compare/index.js";
import { decodeBus, type Decoded } from "../decoders/index.js";
import type { Waveform } from "../waveform.js";
import { FONT } from "./canvas.js";
import { comparisonSvg } from "./comparison.js";
import { plotSvg } from "./svg.js";

const packaged = (path: string): Promise<Buffer> =>
  readFile(createRequire(import.meta.url).resolve(path));

let loading: Promise<Buffer[]> | undefined;

/** Starts the renderer and gives its fonts, which we bring so that every machine draws alike. */
async function load(): Promise<Buffer[]> {
  await initWasm(packaged("@resvg/resvg-wasm/index_bg.wasm"));
  return Promise.all(
    ["latin", "latin-ext", "cyrillic", "greek"].map((script) =>
      packaged(`@fontsource/roboto-mono/files/roboto-mono-${script}-400-normal.woff2`),
    ),
  );
}

export function busToPlot(
  whole: Waveform,
  { protocol, options, channel }: Omit<Args<"data_plot">, "dataFile">,
): Decoded | undefined {
  if (protocol) return decodeBus(whole, { protocol, options, channel });
  if (!options) return undefined;
  throw new BrokerError("INVALID_ARGUMENT", "There are options for a bus, but no protocol.", {
    remedy: "Give protocol too, as for data_decode.",
  });
}

export const plotPng = (waveform: Waveform, title: string, bus?: Decoded): Promise<Buffer> =>
  render(plotSvg(waveform, title, bus));

export const comparisonPng = (comparison: Comparison, titles: [string, string]): Promise<Buffer> =>
  render(comparisonSvg(comparison, titles));

async function render(svg: string): Promise<Buffer> {
  const fontBuffers = await (loading ??= load());
  const drawing = new Resvg(svg, {
    font: { fontBuffers, defaultFontFamily: FONT },
  });
  const image = drawing.render();
  try {
    return Buffer.from(image.asPng());
  } finally {
    image.free();
    drawing.free();
  }
}
