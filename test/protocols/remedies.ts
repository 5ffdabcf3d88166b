// Finds the text of every remedy in the source, with TypeScript's own parser and name resolution.
import { relative } from "node:path";
import ts from "typescript";

/** In `text`, "…" stands for a part that is known only at run time. */
export interface Remedy {
  file: string;
  text: string;
}

/**
 * A remedy is a property, variable or parameter called `remedy`, or a table of `remedies`. Its value
 * is followed through constants, functions and their callers, to the file that words it.
 */
export function remediesIn(files: string[]): Remedy[] {
  const options = { module: ts.ModuleKind.NodeNext, noLib: true, noResolve: true, types: [] };
  const program = ts.createProgram(files, options);
  const checker = program.getTypeChecker();
  const nodes = program.getSourceFiles().flatMap(descendantsOf);

  function declarationOf(name: ts.Node): ts.Declaration | undefined {
    const symbol = checker.getSymbolAtLocation(name);
    const isImported = symbol && symbol.flags & ts.SymbolFlags.Alias;
    return (isImported ? checker.getAliasedSymbol(symbol) : symbol)?.valueDeclaration;
  }

  const callsByName = new Map<string, (ts.CallExpression | ts.NewExpression)[]>();
  for (const call of nodes.filter(ts.isCallOrNewExpression)) {
    const name = /[#\w]*$/.exec(call.expression.getText().slice(-60))[0];
    callsByName.set(name, [...(callsByName.get(name) ?? []), call]);
  }

  function argumentsFor(parameter: ts.ParameterDeclaration): ts.Node[] {
    const callee = parameter.parent;
    const isNamedByParent = ts.isArrowFunction(callee) || ts.isConstructorDeclaration(callee);
    const declared = isNamedByParent ? callee.parent : callee;
    const name = ts.getNameOfDeclaration(declared as ts.Declaration)?.getText();
    return (callsByName.get(name) ?? [])
      .filter(({ expression }) => declarationOf(expression) === declared)
      .map((call) => call.arguments?.[callee.parameters.indexOf(parameter)]);
  }

  const remedies: Remedy[] = [];
  const followed = new Set<ts.Node>();
  function follow(node: ts.Node | undefined): void {
    if (!node || followed.has(node)) return;
    followed.add(node);
    const text = wordingOf(node);
    // Strings of one word are keys, separators and operands.
    if (/\w \S/.test(text ?? "")) {
      remedies.push({ file: relative(".", node.getSourceFile().fileName), text });
    }
    if (text !== undefined) holesIn(node).forEach(follow);
    else if (ts.isIdentifier(node)) follow(declarationOf(node));
    else if (ts.isParameter(node)) [node.initializer, ...argumentsFor(node)].forEach(follow);
    else if (ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node))
      follow(node.initializer);
    else if (ts.isConditionalExpression(node)) [node.whenTrue, node.whenFalse].forEach(follow);
    else if (ts.isElementAccessExpression(node)) follow(node.expression);
    else if (ts.isCallExpression(node)) follow(node.expression);
    else if (ts.isArrowFunction(node) && !ts.isBlock(node.body)) follow(node.body);
    else if (ts.isFunctionLike(node))
      descendantsOf(node).filter(ts.isReturnStatement).forEach(follow);
    else if (ts.isExpression(node) || ts.isReturnStatement(node)) {
      if (!ts.isPropertyAccessExpression(node)) ts.forEachChild(node, follow);
    }
  }

  nodes.filter(declaresRemedy).forEach(follow);
  return remedies;
}

const declaresRemedy = (node: ts.Node): boolean =>
  (ts.isPropertyAssignment(node) || ts.isVariableDeclaration(node) || ts.isParameter(node)) &&
  /remed(y|ies)$/i.test(node.name.getText());

function descendantsOf(root: ts.Node): ts.Node[] {
  const nodes = [root];
  for (const node of nodes) ts.forEachChild(node, (child) => void nodes.push(child));
  return nodes;
}

const isSum = (node: ts.Node): node is ts.BinaryExpression =>
  ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken;

/** The text of a string, a template or a sum of them. */
function wordingOf(node: ts.Node): string | undefined {
  if (ts.isStringLiteralLike(node)) return node.text;
  if (isSum(node)) return (wordingOf(node.left) ?? "…") + (wordingOf(node.right) ?? "…");
  if (!ts.isTemplateExpression(node)) return undefined;
  return [node.head, ...node.templateSpans.map(({ literal }) => literal)]
    .map(({ text }) => text)
    .join("…");
}

function holesIn(node: ts.Node): ts.Node[] {
  if (ts.isStringLiteralLike(node)) return [];
  if (isSum(node)) return [node.left, node.right].flatMap(holesIn);
  return ts.isTemplateExpression(node)
    ? node.templateSpans.map(({ expression }) => expression)
    : [node];
}
