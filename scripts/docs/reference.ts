import { z } from "zod";
import { stop } from "../../protocols/model/debug.js";
import { operations } from "../../protocols/operations/index.js";
import type { Operation } from "../../protocols/operations/operation.js";
import { code, page, table } from "./markdown.js";

type Schema = z.core.JSONSchema.JSONSchema;

const INTRODUCTION = `You can call every operation with \`scopebus call NAME '{…}'\` or from the client library. Operations that belong to a
toolset are also MCP tools. Each entry gives the lowest [role](security.md#roles) that may call the operation. A \`?\`
marks an argument or field that may be absent.

\`sessionId\` defaults to the client's latest session. Lines and columns start at 1. A file argument is a path or a
\`sha256:…\` handle. If a wait runs out of \`timeoutMs\`, the result is \`state: "running"\` and not an error.

A failed call gives \`{ "error": { "code", "message", "remedy" } }\`. [Troubleshooting](troubleshooting.md) explains each code.`;

const NO_TOOLSET = "Not MCP tools";

export function referencePage(): string {
  const groupOf = ({ toolset }: Operation): string => (toolset ? `Toolset ${toolset}` : NO_TOOLSET);
  const tooled = operations.filter(({ toolset }) => toolset).map(groupOf);
  const groups = [...new Set([...tooled, NO_TOOLSET])].map((title) => ({
    title,
    members: operations.filter((op) => groupOf(op) === title),
  }));
  const link = ({ name }: Operation): string => `[${name}](#${name})`;
  return page("Reference of operations", "protocols/", [
    INTRODUCTION,
    table(
      ["Group", "Operations"],
      groups.map(({ title, members }) => [title, members.map(link).join(", ")]),
    ),
    "## Stop",
    "Every call that moves a script returns a Stop, which says where the script now is.",
    resultBlock(stop),
    ...groups.flatMap(({ title, members }) => [`## ${title}`, ...members.flatMap(entry)]),
  ]);
}

function entry({ name, summary, role, replayRole, effect, input, output }: Operation): string[] {
  const roles = replayRole ? `${role} (${replayRole} in a replay)` : role;
  const rows = fieldsOf(z.toJSONSchema(input, { io: "input" })).map(([label, schema]) => [
    code(label),
    code(typeOf(schema)),
    notesOn(schema),
  ]);
  return [
    `### ${name}`,
    `${summary}\nRole: ${roles}. Effect: ${effect}.`,
    rows.length > 0 ? table(["Argument", "Type", "Notes"], rows) : "It takes no arguments.",
    output === stop ? "Gives a [Stop](#stop)." : `Gives:\n\n${resultBlock(output)}`,
  ];
}

function resultBlock(output: z.ZodObject): string {
  const fields = fieldsOf(z.toJSONSchema(output, { unrepresentable: "any" }));
  return ["```ts", ...fields.map(([label, schema]) => `${label}: ${typeOf(schema)}`), "```"].join(
    "\n",
  );
}

const fieldsOf = ({ properties = {}, required = [] }: Schema): [string, Schema][] =>
  Object.entries(properties as Record<string, Schema>).map(([name, schema]) => [
    required.includes(name) ? name : `${name}?`,
    schema,
  ]);

function typeOf(schema: Schema): string {
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return choices.map(typeOf).join(" | ");
  if (schema.prefixItems) return `[${(schema.prefixItems as Schema[]).map(typeOf).join(", ")}]`;
  if (schema.type === "array") {
    const item = typeOf((schema.items ?? {}) as Schema);
    return /^(\w+|\{.*\}|[\w[\]]+)$/.test(item) ? `${item}[]` : `(${item})[]`;
  }
  if (!schema.properties) return [schema.type ?? "unknown"].flat().join(" | ");
  const fields = fieldsOf(schema).map(([label, field]) => `${label}: ${typeOf(field)}`);
  return `{ ${fields.join(", ")} }`;
}

function notesOn({ description, minimum, maximum, maxItems, default: preset }: Schema): string {
  const isBound = (value: unknown): boolean => Math.abs(Number(value)) < Number.MAX_SAFE_INTEGER;
  return [
    description,
    isBound(minimum) && `At least ${minimum}.`,
    isBound(maximum ?? maxItems) && `At most ${maximum ?? maxItems}.`,
    preset !== undefined && `Default ${code(JSON.stringify(preset))}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
