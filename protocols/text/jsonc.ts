// JSON with comments and trailing commas, as people write their settings.
import { printParseErrorCode, parse, visit, type ParseError } from "jsonc-parser";
import type { BrokerError } from "../errors.js";
import { limits } from "../limits.js";

const options = { allowTrailingComma: true, allowEmptyContent: true };

/** Undefined for a text with no value in it. `refuse` is told what is wrong, and on which line. */
export function parseJsonc(text: string, refuse: (why: string) => BrokerError): unknown {
  const fault = (what: string, offset: number): BrokerError =>
    refuse(`${what} on line ${text.slice(0, offset).split("\n").length}`);

  // The parser recurses, so it is stopped on its way down, before the stack runs out.
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth <= limits.jsonDepth) return;
    throw fault(`it is nested more than ${limits.jsonDepth} levels deep`, offset);
  };
  const leave = (): void => void depth--;
  const nesting = {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: leave,
    onArrayEnd: leave,
  };
  visit(text, nesting, options);

  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, options);
  if (errors[0]) throw fault(printParseErrorCode(errors[0].error), errors[0].offset);
  return json;
}
