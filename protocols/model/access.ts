import { z } from "zod";

/** Each role may do all that the ones before it may. */
export const role = z.enum(["viewer", "operator", "admin"]);
export type Role = z.infer<typeof role>;

export const roleAllows = (held: Role, needed: Role): boolean =>
  role.options.indexOf(held) >= role.options.indexOf(needed);

/** Someone whom the access log knows and has not revoked. */
export type Principal =
  | { kind: "user"; name: string; role: Role; /** Absent means all. */ benches?: string[] }
  | { kind: "bench"; name: string };
