// What each operation says of itself, which is all that an agent has to go by.
import { z } from "zod";
import { operations } from "../../protocols/operations/index.js";

/** The path of each property in a JSON Schema, at any depth, that has no description. */
function undescribedIn(schema, path: string): string[] {
  const { properties = {}, items = [], anyOf = [], oneOf = [], additionalProperties } = schema;
  const nested = [items, anyOf, oneOf, additionalProperties || []].flat();
  return [
    ...Object.entries<{ description?: string }>(properties).flatMap(([name, property]) => [
      ...(property.description?.trim() ? [] : [`${path}.${name}`]),
      ...undescribedIn(property, `${path}.${name}`),
    ]),
    ...nested.flatMap((inner) => undescribedIn(inner, path)),
  ];
}

const undescribed = ({ name, input }) =>
  undescribedIn(z.toJSONSchema(input, { io: "input" }), name);

test("every argument of every operation has a description", () => {
  expect(operations.flatMap(undescribed)).toEqual([]);
});

test("an argument with no description is found inside a list of alternatives", () => {
  const lines = z.array(z.union([z.int(), z.object({ line: z.int() })])).describe("Where.");
  const input = z.object({ lines, bare: z.int() });
  expect(undescribed({ name: "toy", input })).toEqual(["toy.lines.line", "toy.bare"]);
});

test("every summary is a sentence, and not a noun with no verb", () => {
  const fragments = operations
    .map(({ summary }) => summary)
    .filter((summary) => !/^(?!(A|An|The|Each|Who) )[A-Z].*\.$/.test(summary));
  expect(fragments).toEqual([]);
});
