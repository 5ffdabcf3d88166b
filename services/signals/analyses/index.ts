// The data_* operations on a waveform in memory. The broker and the command line both use these.
import type { Args, Result } from "../../../protocols/operations/index.js";
import { findEdges } from "./edges.js";
import { measure } from "./measure.js";
import { readSamples } from "./samples.js";
import { firstChannel, select } from "../select.js";
import type { Waveform } from "../waveform.js";

export type Analysis = "data_measure" | "data_read" | "data_spectrum" | "data_edges" | "data_plot";

type Analyses = {
  [N in Analysis]: (
    part: Waveform,
    args: Omit<Args<N>, "dataFile">,
    title: string,
  ) => Result<N> | Promise<Result<N>>;
};

export function spanOf({
  sampleCount,
  sampleIntervalS,
  startTimeS,
  notes,
}: Waveform): Omit<Result<"data_measure">, "channels"> {
  return { sampleCount, sampleIntervalS, startTimeS, ...(notes.length > 0 && { notes }) };
}

const analyses: Analyses = {
  data_measure: (part) => ({
    ...spanOf(part),
    channels: part.channels.map((channel) => measure(part, channel)),
  }),
  data_read: (part, args) => ({
    ...spanOf(part),
    ...(part.timesS && { uneven: true }),
    ...readSamples(part, args),
  }),
  data_edges: (part, args) => ({
    ...findEdges(part, firstChannel(part), args),
    notes: spanOf(part).notes,
  }),
  async data_spectrum(part, args) {
    const { spectrum } = await import("./spectrum.js");
    return { ...spanOf(part), ...spectrum(part, firstChannel(part), args) };
  },
  async data_plot(part, _args, title) {
    const { plotPng } = await import("../plot/index.js");
    const data = (await plotPng(part, title)).toString("base64");
    return { ...spanOf(part), image: { mimeType: "image/png", data } };
  },
};

export async function analyse<N extends Analysis>(
  name: N,
  waveform: Waveform,
  args: Omit<Args<N>, "dataFile">,
  title: string,
): Promise<Result<N>> {
  return analyses[name](select(waveform, args), args, title);
}
