import { StateMachine, type AnyStateMachine, type AnyStateNode } from "xstate";
import * as statecharts from "../../statecharts/index.js";
import { code, page, table } from "./markdown.js";

interface Edge {
  from: AnyStateNode;
  /** Absent where the event changes only the chart's context. */
  to: AnyStateNode | undefined;
  label: string;
}

export function chartsPage(): string {
  const machines = Object.values<unknown>(statecharts).filter(
    (each) => each instanceof StateMachine,
  );
  return page("Statecharts", "statecharts/", [
    "scopebus computes each state by passing a log's events through these charts. An arrow names the events that move a " +
      "chart, and `[if]` marks an event that moves it only under a condition. Dashed lines separate regions that are active together.",
    ...machines.flatMap(section),
  ]);
}

function section({ id, root }: AnyStateMachine): string[] {
  const nodes = descendants(root);
  const edges = nodes.flatMap(edgesFrom);
  const staying = nodes.flatMap((node) => {
    const events = edges
      .filter(({ from, to }) => from === node && !to)
      .map(({ label }) => code(label));
    return events.length > 0 ? [[node.path.join(".") || "any", events.join(", ")]] : [];
  });
  return [
    `## The ${id} chart`,
    ["```mermaid", "stateDiagram-v2", ...indented(inside(root, edges)), "```"].join("\n"),
    table(["In the state", "These events change only its data"], staying),
  ];
}

const childrenOf = (node: AnyStateNode): AnyStateNode[] => Object.values(node.states);

const descendants = (node: AnyStateNode): AnyStateNode[] => [
  node,
  ...childrenOf(node).flatMap(descendants),
];

const edgesFrom = (from: AnyStateNode): Edge[] =>
  [...[...from.transitions.values()].flat(), ...(from.always ?? [])].map((transition) => ({
    from,
    to: transition.target?.[0],
    label: `${transition.eventType || "always"}${transition.guard ? " [if]" : ""}`,
  }));

const idOf = (node: AnyStateNode): string => node.path.join("_").replace(/\W/g, "_") || "any";

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

function declared(node: AnyStateNode, edges: Edge[]): string[] {
  const head = `state "${node.key}" as ${idOf(node)}`;
  if (childrenOf(node).length > 0) return [`${head} {`, ...indented(inside(node, edges)), "}"];
  return node.type === "final" ? [head, `${idOf(node)} --> [*]`] : [head];
}

function inside(node: AnyStateNode, edges: Edge[]): string[] {
  const children = childrenOf(node).map((child) => declared(child, edges));
  if (node.type === "parallel") return children.flatMap((lines) => ["--", ...lines]).slice(1);

  const labels = new Map<string, string[]>();
  for (const { from, to, label } of edges) {
    if (!to || (from.parent ?? from) !== node) continue;
    const arrow = `${idOf(from)} --> ${idOf(to)}`;
    labels.set(arrow, [...(labels.get(arrow) ?? []), label]);
  }
  return [
    ...children.flat(),
    ...node.initial.target.map((first) => `[*] --> ${idOf(first)}`),
    ...[...labels].map(([arrow, events]) => `${arrow}: ${events.join(", ")}`),
  ];
}
