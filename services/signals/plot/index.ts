import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { initWasm, Resvg } from "@resvg/resvg-wasm";
import type { Waveform } from "../waveform.js";
import { FONT, plotSvg } from "./svg.js";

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

export async function plotPng(waveform: Waveform, title: string): Promise<Buffer> {
  const fontBuffers = await (loading ??= load());
  const drawing = new Resvg(plotSvg(waveform, title), {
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
