// JSON Schemas for tools, cut to what an agent needs: it pays for each byte in every conversation.
import { z } from "zod";

type JsonSchema = z.core.JSONSchema.JSONSchema;
type ObjectSchema = { type: "object"; properties: Record<string, object>; required?: string[] };

/** Keywords of checks that hardly any call fails. We still make those checks, and then say what was wrong. */
const UNLISTED = ["$schema", "pattern", "minLength", "maxLength", "maxItems", "propertyNames"];

export function inputSchemaOf(input: z.ZodObject): ObjectSchema {
  const json = JSON.stringify(z.toJSONSchema(input, { io: "input" }), (key, value: unknown) => {
    const isKeyword = key === "propertyNames" || typeof value !== "object";
    const isUnbounded = Math.abs(Number(isKeyword && value)) === Number.MAX_SAFE_INTEGER;
    return isKeyword && (UNLISTED.includes(key) || isUnbounded) ? undefined : value;
  });
  return JSON.parse(json) as ObjectSchema;
}

/**
 * The result's fields and their types; docs/reference.md has what lies within them. Clients hold
 * results to this, so it allows the fields and values that a newer broker may add.
 */
export function outputSchemaOf(output: z.ZodObject): ObjectSchema {
  const { properties = {}, required = [] } = z.toJSONSchema(output, { unrepresentable: "any" });
  // An image travels beside the JSON.
  const inJson = (name: string): boolean => name !== "image";
  const fields = Object.entries(properties as Record<string, JsonSchema>)
    .filter(([name]) => inJson(name))
    .map(([name, { type }]) => [name, type ? { type } : {}] as const);
  return {
    type: "object",
    properties: Object.fromEntries(fields),
    required: required.filter(inJson),
  };
}
