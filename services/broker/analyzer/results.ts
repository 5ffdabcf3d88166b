import type { SessionEvent } from "../../../protocols/events/session.js";
import { MiB } from "../../../protocols/limits.js";
import type { AnalyzerUpdate } from "../../../protocols/model/analyzer.js";
import type { Args, Result } from "../../../protocols/operations/index.js";
import { parseReport, type ReportLink } from "../../../protocols/text/report-markup.js";
import { Charts, label } from "./charts.js";

type Results = Omit<Result<"analyzer_results">, "sessionId" | "state">;
type Link = Results["links"][number];

/** Markup past this is counted, tags and all, but not parsed. */
const MARKUP_CHARS = MiB;

/** What a script made, folded from its session's events in bounded memory. */
export class AnalyzerResults {
  readonly #bounds: Args<"analyzer_results">;
  readonly #charts: Charts;
  readonly #markers: Results["markers"] = [];
  readonly #latest: Pick<Results, "status" | "progress"> = {};
  #markerCount = 0;
  #markup = "";
  #markupChars = 0;

  constructor(bounds: Args<"analyzer_results">) {
    this.#bounds = bounds;
    this.#charts = new Charts(bounds);
  }

  add(event: SessionEvent): void {
    if (event.type === "analyzer") event.data.updates.forEach((update) => this.#apply(update));
    if (event.type !== "output") return;
    // One tag may be written by several calls, so the report is parsed only as a whole.
    for (const { category, text } of event.data.entries) {
      if (category !== "stdout") continue;
      this.#markup += text.slice(0, MARKUP_CHARS - this.#markup.length);
      this.#markupChars += text.length;
    }
  }

  result(): Results {
    const { maxChars, maxItems } = this.#bounds;
    const { text, links } = readReport(this.#markup);
    const { charts, omitted } = this.#charts.result();
    const counts = Object.entries({
      reportChars: Math.max(0, text.length - maxChars) + this.#markupChars - this.#markup.length,
      links: links.length - maxItems,
      markers: this.#markerCount - maxItems,
      ...omitted,
    }).filter(([, count]) => count > 0);
    return {
      report: text.slice(0, maxChars),
      links: links.slice(0, maxItems).map((link) => ({ ...link, text: label(link.text) })),
      markers: this.#markers,
      charts,
      ...this.#latest,
      ...(counts.length > 0 && { omitted: Object.fromEntries(counts) }),
    };
  }

  #apply(update: AnalyzerUpdate): void {
    if (update.kind === "status") this.#latest.status = label(update.text);
    else if (update.kind === "progress") {
      const { kind, ...progress } = update;
      this.#latest.progress = { ...progress, caption: label(progress.caption) };
    } else if (update.kind !== "marker") this.#charts.apply(update);
    else if (this.#markerCount++ < this.#bounds.maxItems) {
      this.#markers.push({ position: update.position, label: label(update.label) });
    }
  }
}

function readReport(markup: string): { text: string; links: Link[] } {
  const spans = parseReport(markup);
  const links = new Map<ReportLink, Link>();
  let line = 1;
  for (const { link, text } of spans) {
    const begun = link && links.get(link);
    if (begun) begun.text += text;
    else if (link) links.set(link, { text, line, ...link });
    line += text.split("\n").length - 1;
  }
  return { text: spans.map(({ text }) => text).join(""), links: [...links.values()] };
}
