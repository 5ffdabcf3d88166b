import { z } from "zod";
import * as ids from "../ids.js";
import { diskUse, EVERY_BENCH, rights, role } from "../model/access.js";
import { arg, done, operation } from "./operation.js";

const TEN_YEARS_MS = 10 * 366 * 24 * 3_600_000;

const ttlMs = z
  .int()
  .min(1000)
  .max(TEN_YEARS_MS)
  .optional()
  .describe("The token expires after this long. By default it never does.");

const newName = ids.name.describe("A name that no other user or bench has.");

const issued = z.object({ name: z.string(), token: z.string(), expiresAt: z.string().optional() });

const member = z.object({
  name: z.string(),
  status: z.enum(["active", "expired", "revoked"]),
  addedAt: z.string(),
  addedBy: z.string(),
  expiresAt: z.string().optional(),
});

const code = z
  .string()
  .regex(/^[A-Za-z]{4}[- ]?[A-Za-z]{4}$/, "use the eight letters that `scopebus login` shows")
  .describe("The eight letters that the device shows.");

const asker = z.object({ device: z.string(), address: z.string() });

const managing = { role: "admin", target: "lab" } as const;

export const accessOperations = [
  operation({
    ...managing,
    name: "user_add",
    summary: "Add a user, and get their token. It is not stored, and not shown again.",
    effect: "changes",
    input: z.strictObject({
      name: newName,
      role: role.describe(
        "A viewer reads, an operator also runs scripts, and an admin also manages the lab.",
      ),
      benches: z
        .array(ids.name.or(z.literal(EVERY_BENCH)))
        .min(1)
        .max(200)
        .optional()
        .describe(
          "The benches that they may see; by default, all. An operator runs code on a bench that shares the lab's keys only if it is named here. `*` stands for all the others.",
        ),
      roots: z
        .array(arg.path.regex(/^([/\\]|[A-Za-z]:[/\\])/, "use a full path on the server"))
        .min(1)
        .max(50)
        .optional()
        .describe("The folders of the server's disk that they may use. By default, none."),
      ttlMs,
    }),
    output: issued,
  }),
  operation({
    ...managing,
    name: "user_revoke",
    summary: "Revoke every token of a user, and cut off their connections and calls.",
    effect: "changes",
    input: z.strictObject({ name: ids.name.describe("The user's name.") }),
    output: done,
  }),
  operation({
    ...managing,
    name: "bench_add",
    summary: "Add a bench, and get the token for its worker.",
    effect: "changes",
    input: z.strictObject({ name: newName, ttlMs }),
    output: issued,
  }),
  operation({
    ...managing,
    name: "bench_revoke",
    summary: "Revoke a bench's token, and cut off its worker.",
    effect: "changes",
    input: z.strictObject({ name: ids.name.describe("The bench's name.") }),
    output: done,
  }),
  operation({
    ...managing,
    name: "access_list",
    summary: "List the users and benches that have been given a token.",
    effect: "reads",
    input: z.strictObject({}),
    output: z.object({ users: z.array(member.extend(rights.shape)), benches: z.array(member) }),
  }),
  operation({
    name: "login_approve",
    summary: "Let the device that shows this code sign in, with all of your rights.",
    role: "viewer",
    target: "lab",
    effect: "changes",
    input: z.strictObject({
      code,
      user: ids.name.optional().describe("For an admin: sign it in as this user instead."),
    }),
    output: asker.extend({ name: z.string() }),
  }),
  operation({
    name: "login_deny",
    summary: "Turn away the device that shows this code.",
    role: "viewer",
    target: "lab",
    effect: "changes",
    input: z.strictObject({ code }),
    output: asker,
  }),
  operation({
    name: "disk_log",
    summary: "Log that a gateway is about to open a path for you, or that it refused to.",
    role: "viewer",
    target: "lab",
    effect: "changes",
    input: z.strictObject({
      ...diskUse.shape,
      refused: z.boolean().describe("Whether the gateway refused to open it."),
    }),
    output: done,
  }),
  operation({
    name: "whoami",
    summary: "Say who you are and what you may do, and give the broker's version.",
    role: "viewer",
    target: "lab",
    effect: "reads",
    input: z.strictObject({}),
    output: z.object({
      name: z.string(),
      ...rights.shape,
      expiresAt: z.string().optional(),
      broker: z.object({ version: z.string(), protocol: z.string() }),
    }),
  }),
] as const;
