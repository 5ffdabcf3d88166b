// The markup of an analyzer's report. A tag is `<name=parameters text>`, with no closing tag.
// This file runs in the browser too, so it imports nothing.

export type ReportLink =
  { to: "sample"; position: number } | { to: "annotation" | "series"; view: string; item: string };

interface Style {
  /** As `#rrggbb`. */
  colour?: string;
  background?: string;
  /** The spans of one link share one object. */
  link?: ReportLink;
}

/** `text` is as the script wrote it: whoever shows it as HTML must escape it. */
export type ReportSpan = Style & { text: string };

interface Token {
  kind: "text" | "open" | "close" | "rest-of-line";
  typed: string;
  style?: Style;
}

// No alternative reads past the next `<`, which keeps the scan linear.
const TAG = new RegExp(
  [
    "<ta=(?<colour>[0-9A-Fa-f]{6}),(?<background>[0-9A-Fa-f]{6})(?<after>[ >])",
    // Scripts in use leave out the space after the position.
    "<sp=(?<position>-?\\d+(?:\\.\\d+)?) ?",
    "<s(?<chart>[ig])=(?<view>[^\\s,<>]+),(?<item>[^\\s,<>]+) ?",
    // An unknown tag is taken whole, so that its `>` closes nothing.
    "(?<unknown></?[A-Za-z][^<>\\n]*>)",
    ">",
  ].join("|"),
  "g",
);

/** Never fails: a tag that is unknown, malformed or never closed stays as it was typed. */
export function parseReport(markup: string): ReportSpan[] {
  const spans: ReportSpan[] = [];
  const open: Style[] = [];
  let lineStyle: Style | undefined;
  const add = (text: string): void => append(spans, { ...lineStyle, ...open.at(-1), text });

  for (const { kind, typed, style } of paired(tokenize(markup))) {
    if (kind === "open") open.push({ ...open.at(-1), ...style });
    else if (kind === "close") open.pop();
    else if (kind === "rest-of-line") lineStyle = style;
    else if (lineStyle && typed.includes("\n")) {
      const end = typed.search(/\r?\n/);
      add(typed.slice(0, end));
      lineStyle = undefined;
      add(typed.slice(end));
    } else add(typed);
  }
  return spans;
}

/** The report as it reads, without its tags. */
export const plainReport = (markup: string): string =>
  parseReport(markup)
    .map(({ text }) => text)
    .join("");

function tokenize(markup: string): Token[] {
  const tokens: Token[] = [];
  let end = 0;
  for (const match of markup.matchAll(TAG)) {
    tokens.push({ kind: "text", typed: markup.slice(end, match.index) }, toToken(match));
    end = match.index + match[0].length;
  }
  tokens.push({ kind: "text", typed: markup.slice(end) });
  return tokens;
}

function toToken({ 0: typed, groups = {} }: RegExpExecArray): Token {
  const { colour, background, after, position, chart, view, item, unknown } = groups;
  if (colour && background) {
    const style = {
      colour: `#${colour.toLowerCase()}`,
      background: `#${background.toLowerCase()}`,
    };
    return { kind: after === ">" ? "rest-of-line" : "open", typed, style };
  }
  if (position) {
    return { kind: "open", typed, style: { link: { to: "sample", position: Number(position) } } };
  }
  if (view && item) {
    const to = chart === "i" ? "annotation" : "series";
    return { kind: "open", typed, style: { link: { to, view, item } } };
  }
  return { kind: unknown ? "text" : "close", typed };
}

/** Turns each opening or `>` that has no partner into text. */
function paired(tokens: Token[]): Token[] {
  const unclosed: Token[] = [];
  for (const token of tokens) {
    if (token.kind === "open") unclosed.push(token);
    else if (token.kind === "close" && !unclosed.pop()) token.kind = "text";
  }
  for (const token of unclosed) token.kind = "text";
  return tokens;
}

function append(spans: ReportSpan[], span: ReportSpan): void {
  if (span.text === "") return;
  const last = spans.at(-1);
  const alike = (["colour", "background", "link"] as const).every((k) => last?.[k] === span[k]);
  if (last && alike) last.text += span.text;
  else spans.push(span);
}
