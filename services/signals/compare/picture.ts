import type { Result } from "../../../protocols/operations/index.js";
import type { Waveform } from "../waveform.js";
import { compare, type CompareOptions } from "./index.js";

/** The result of data_compare. The renderer is loaded only now, since a bench needs no picture. */
export async function compareWithPicture(
  a: Waveform,
  b: Waveform,
  options: CompareOptions,
  titles: [string, string],
): Promise<Result<"data_compare">> {
  const { comparisonPng } = await import("../plot/index.js");
  const comparison = compare(a, b, options);
  const data = (await comparisonPng(comparison, titles)).toString("base64");
  return { ...comparison.verdict, image: { mimeType: "image/png", data } };
}
