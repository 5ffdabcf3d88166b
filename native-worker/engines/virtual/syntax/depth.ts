// V8 compiles a function when it is first called, on the script's own stack. So syntax that is too
// deep for it is refused at launch, and does not pass for an endless recursion in mid-run.
import type { AnyNode, Node } from "acorn";
import { base } from "acorn-walk";
import { scriptLimits } from "../messages.js";
import { TooDeep } from "./fault.js";

interface Depth {
  node?: AnyNode;
  levels: number;
  terms: number;
}

type Visit = (node: AnyNode, above: Depth, as?: string) => void;
const walkers = base as Record<string, (node: Node, depth: Depth, visit: Visit) => void>;

/** V8 holds `a + b + c` as one list, whatever its length. */
const FLAT_OPERATOR = /^([-+*/%|&^]|\|\||&&|\?\?|<<|>>>?)$/;

export function checkDepth(tree: Node): void {
  const visit: Visit = (node, above, as) => {
    const depth = node === above.node ? above : below(above, node);
    if (depth.levels > scriptLimits.syntaxLevels || depth.terms > scriptLimits.chainTerms) {
      throw new TooDeep(node.start);
    }
    walkers[as ?? node.type]?.(node, depth, visit);
  };
  visit(tree as AnyNode, { levels: 0, terms: 0 });
}

function below({ node: parent, levels, terms }: Depth, node: AnyNode): Depth {
  const isSameChain =
    (node.type === "BinaryExpression" || node.type === "LogicalExpression") &&
    parent?.type === node.type &&
    parent.left === node &&
    parent.operator === node.operator &&
    FLAT_OPERATOR.test(node.operator);
  return isSameChain ? { node, levels, terms: terms + 1 } : { node, levels: levels + 1, terms: 2 };
}
