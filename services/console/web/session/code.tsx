// CodeMirror, as a viewer.
import {
  Compartment,
  EditorState,
  RangeSet,
  StateEffect,
  type Extension,
  type Text,
} from "@codemirror/state";
import {
  Decoration,
  EditorView,
  gutter,
  GutterMarker,
  keymap,
  lineNumbers,
  type BlockInfo,
} from "@codemirror/view";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { codeStyle, languageOf } from "./code-style.js";

export interface Dot {
  line: number;
  title: string;
  isBound: boolean;
}

interface Props {
  path: string;
  text: string;
  line: number | undefined;
  /** False for a caller's line, or one that the script has since left. */
  isCurrent: boolean;
  dots: Dot[];
  onToggle: ((line: number) => void) | undefined;
}

const marks = new Compartment();

export function Code(props: Props): VNode {
  const { path, text, line, isCurrent, dots, onToggle } = props;
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const toggle = useRef(onToggle);
  toggle.current = onToggle;

  useLayoutEffect(() => {
    // In a shadow root CodeMirror adopts its style sheets, so the policy need allow none inline.
    const root = (host.current as HTMLDivElement).attachShadow({ mode: "open" });
    const extensions = [viewer((line) => toggle.current?.(line)), codeStyle, marks.of([])];
    const view = new EditorView({ doc: text, root, parent: root, extensions });
    editor.current = view;
    languageOf(path).then(
      (language) => view.dispatch({ effects: StateEffect.appendConfig.of(language) }),
      // A grammar that cannot be fetched, as in an outage, leaves the text plain.
      () => undefined,
    );
    return () => view.destroy();
  }, []);

  useLayoutEffect(() => {
    const view = editor.current as EditorView;
    view.dispatch({ effects: marks.reconfigure(marksOf(view.state.doc, props)) });
  }, [line, isCurrent, JSON.stringify(dots)]);

  useLayoutEffect(() => {
    if (line !== undefined) reveal(editor.current as EditorView, line);
  }, [line]);

  return <div ref={host} class={onToggle ? "code settable" : "code"} />;
}

function viewer(toggle: (line: number) => void): Extension {
  const toggleAt = (view: EditorView, position: number): true => {
    toggle(view.state.doc.lineAt(position).number);
    return true;
  };
  return [
    EditorState.readOnly.of(true),
    EditorView.contentAttributes.of({ "aria-label": "Source text", tabindex: "0" }),
    lineNumbers({
      domEventHandlers: { mousedown: (view, { from }: BlockInfo) => toggleAt(view, from) },
    }),
    keymap.of([{ key: "F9", run: (view) => toggleAt(view, view.state.selection.main.head) }]),
  ];
}

class DotMarker extends GutterMarker {
  readonly #dot: Dot;

  constructor(dot: Dot) {
    super();
    this.#dot = dot;
  }

  override toDOM(): Node {
    const { title, isBound, line } = this.#dot;
    const className = isBound ? "dot" : "dot unbound";
    const dot = Object.assign(document.createElement("div"), { title, className });
    dot.dataset.line = String(line);
    return dot;
  }
}

function marksOf(doc: Text, { line, isCurrent, dots }: Props): Extension {
  const startOf = (number = 0): number[] =>
    number >= 1 && number <= doc.lines ? [doc.line(number).from] : [];
  const highlight = Decoration.line({ class: isCurrent ? "current" : "visited" });
  const markers = dots.flatMap((dot) =>
    startOf(dot.line).map((at) => new DotMarker(dot).range(at)),
  );
  return [
    EditorView.decorations.of(Decoration.set(startOf(line).map((at) => highlight.range(at)))),
    gutter({ class: "dots", markers: () => RangeSet.of(markers, true) }),
  ];
}

/** Leaves the text still while the line is in sight, so that the eye can follow a loop. */
function reveal(view: EditorView, line: number): void {
  const { from } = view.state.doc.line(Math.max(1, Math.min(line, view.state.doc.lines)));
  const { top, height } = view.lineBlockAt(from);
  const { scrollTop, clientHeight } = view.scrollDOM;
  if (top >= scrollTop && top + 2 * height < scrollTop + clientHeight) return;
  view.dispatch({ effects: EditorView.scrollIntoView(from, { y: "center" }) });
}
