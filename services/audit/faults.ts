// Naming what was done to a record.
import { hashOf } from "../../protocols/events/chain.js";
import type { AuditFault } from "../../protocols/model/audit.js";
import type { StoredMessage } from "../../protocols/transport/stream.js";
import { eventIn } from "./format.js";

type Kind = AuditFault["kind"];
type Place = Partial<StoredMessage> & { seq?: number };

const RECORDS = { log: "the log", copy: "the audit copy" };

const VERBS: Record<Kind, string> = {
  edited: "was edited in",
  removed: "was removed from",
  reordered: "was reordered in",
  inserted: "was inserted into",
  cut: "was cut from the end of",
};

export function faultAt(kind: Kind, record: AuditFault["in"], place: Place): AuditFault {
  const { position, subject, bytes } = place;
  const event = bytes && eventIn(bytes);
  const seq = place.seq ?? event?.seq;
  const details = [position !== undefined && `position ${position}`, event && event.type];
  const name = seq === undefined ? "An event" : `Event ${seq}`;
  const within = details.some(Boolean) ? ` (${details.filter(Boolean).join(", ")})` : "";
  const message = `${name}${subject ? ` of ${subject}` : ""}${within} ${VERBS[kind]} ${RECORDS[record]}.`;
  return { kind, in: record, position, subject, seq, message };
}

export const sameBytes = (a: StoredMessage, b: StoredMessage): boolean =>
  a.subject === b.subject && Buffer.compare(a.bytes, b.bytes) === 0;

/** A record that can be read again from its start. */
export type Source = () => AsyncIterable<StoredMessage> | Iterable<StoredMessage>;

async function has(record: Source, test: (message: StoredMessage) => boolean): Promise<boolean> {
  for await (const message of record()) if (test(message)) return true;
  return false;
}

export interface Difference {
  record: AuditFault["in"];
  /** What the record that we trust has at the first place where the two differ. */
  wanted: StoredMessage | undefined;
  /** What the other has there. */
  found: StoredMessage | undefined;
  trusted: Source;
  suspect: Source;
}

/** Tells an edit from a removal, a move or an insertion, by looking for each side's event in the other. */
export async function explain(difference: Difference): Promise<AuditFault> {
  const { record, wanted, found, trusted, suspect } = difference;
  if (!wanted) return faultAt("inserted", record, found ?? {});
  if (found && sameBytes(wanted, found)) return faultAt("edited", record, wanted);

  const genuine = !found || (await has(trusted, (one) => sameBytes(one, found)));
  if (await has(suspect, (one) => sameBytes(one, wanted))) {
    return genuine ? faultAt("reordered", record, wanted) : faultAt("inserted", record, found);
  }
  if (!genuine && found.position <= wanted.position) return faultAt("edited", record, wanted);
  const follows = ({ subject, position }: StoredMessage): boolean =>
    position >= wanted.position && (record === "copy" || subject === wanted.subject);
  return faultAt((await has(suspect, follows)) ? "removed" : "cut", record, wanted);
}

/** Follows each subject's hash chain, which shows a change that was made before the copy was. */
export class Chains {
  readonly #record: AuditFault["in"];
  readonly #ends = new Map<string, { seq: number; hash: string; position: number }>();

  constructor(record: AuditFault["in"]) {
    this.#record = record;
  }

  /** The fault that this next event shows, if any. The chain goes on from it either way. */
  follow(message: StoredMessage): AuditFault | undefined {
    const { subject, position, bytes } = message;
    const event = eventIn(bytes);
    if (event?.subject !== subject) return faultAt("inserted", this.#record, message);
    const end = this.#ends.get(subject);
    this.#ends.set(subject, { seq: event.seq, hash: hashOf(bytes), position });

    const seq = (end?.seq ?? 0) + 1;
    if (event.seq > seq) return faultAt("removed", this.#record, { subject, seq, position });
    if (event.seq < seq) return faultAt("inserted", this.#record, message);
    if (event.prev === (end?.hash ?? null)) return undefined;
    return faultAt("edited", this.#record, { subject, seq: 1, position, ...end });
  }
}
