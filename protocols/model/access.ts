import { z } from "zod";

/** Each role may do all that the ones before it may. */
export const role = z.enum(["viewer", "operator", "admin"]);
export type Role = z.infer<typeof role>;

export const roleAllows = (held: Role, needed: Role): boolean =>
  role.options.indexOf(held) >= role.options.indexOf(needed);

/** What a user was given. */
export const rights = z.object({
  role,
  /** The benches that they may see. Absent means all. */
  benches: z.array(z.string()).optional(),
  /** The folders of the server's disk that they may use. An admin needs none. */
  roots: z.array(z.string()).optional(),
});
export type Rights = z.infer<typeof rights>;

/** In a list of benches, it shows all the others. Only a bench's own name lets code run on it. */
export const EVERY_BENCH = "*";

export const maySee = ({ benches }: Pick<Rights, "benches">, bench: string): boolean =>
  benches?.some((name) => name === bench || name === EVERY_BENCH) ?? true;

/** A path on the server's disk, as a caller's argument led to it. */
export const diskUse = z.object({
  path: z.string().max(8192).describe("The path on the server's disk."),
  purpose: z.enum(["read", "write", "run"]).describe("What the path is opened for."),
});
export type DiskUse = z.infer<typeof diskUse>;

/** Someone whom the access log knows and has not revoked. */
export type Principal = ({ kind: "user"; name: string } & Rights) | { kind: "bench"; name: string };
