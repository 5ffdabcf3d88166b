// What the broker asks of the audit service, on the CORE account.
import type { Verdict } from "../model/audit.js";
import type { Args, Result } from "../operations/index.js";

/** The name of the audit service's durable consumer of the log. */
export const AUDIT_CONSUMER = "audit";

/** Someone who may read only their own events, and those of the benches that they may see. */
export interface Reader {
  user: string;
  /** Absent means all. */
  benches?: string[] | undefined;
}

export interface AuditQuestions {
  /** A request with no `reader` comes from an admin. */
  query(question: { args: Args<"audit_query">; reader?: Reader }): Promise<Result<"audit_query">>;
  verify(question: Args<"audit_verify">): Promise<Verdict>;
  /** The position up to which the log is copied and on disk. */
  copied(question: null): Promise<number>;
}

export const auditSubject = (topic: keyof AuditQuestions): string => `audit.${topic}`;
