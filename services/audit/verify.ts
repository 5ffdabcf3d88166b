import type { AuditFault, Verdict } from "../../protocols/model/audit.js";
import type { PublicKey } from "../../protocols/runtime/signing.js";
import { log as subjects } from "../../protocols/wire/subjects.js";
import type { StoredMessage, Stream } from "../../protocols/transport/stream.js";
import { blocksOf, copiedEvents, type Block } from "./blocks.js";
import type { View } from "./copy.js";
import { Chains, explain, faultAt, sameBytes } from "./faults.js";
import { RetiredSessions } from "./retired.js";
import { listSegments, type Segment } from "./segments.js";

/** For a batch that its checkpoint does not vouch for, when no one event can be blamed. */
function brokenBlock({ events: [first], checkpoint, signed }: Block): AuditFault {
  const position = first?.position ?? checkpoint?.position ?? 0;
  const what = signed
    ? "do not match their checkpoint"
    : "have no checkpoint that is signed by this lab's key";
  const last = checkpoint && signed ? ` to ${checkpoint.position}` : "";
  const message = `The audit copy's events from position ${position}${last} ${what}.`;
  return { kind: "edited", in: "copy", position, message };
}

/** Walks the signed batches, and gives the first fault that `faultsIn` finds past `after`. */
async function judge(
  { segments, key }: Pick<View, "segments" | "key">,
  after: number,
  faultsIn: (block: Block, tally: Verdict) => AsyncIterable<AuditFault> | Iterable<AuditFault>,
): Promise<Verdict & { position: number }> {
  const tally = { ok: true, events: 0, checkpoints: 0, retired: 0, key: key.text, position: 0 };
  let digest: string | undefined;
  const isNews = (fault: AuditFault): boolean => after === 0 || (fault.position ?? 0) > after;
  const failed = (fault: AuditFault) => ({ ...tally, ok: false, fault });

  for await (const block of blocksOf(segments, key)) {
    const { checkpoint, events, signed } = block;
    if (signed && checkpoint?.found && isNews(checkpoint.found)) return failed(checkpoint.found);
    for await (const fault of faultsIn(block, tally)) if (isNews(fault)) return failed(fault);
    if (!block.holds && isNews(brokenBlock(block))) return failed(brokenBlock(block));
    tally.events += events.length;
    tally.checkpoints++;
    tally.position = (signed ? checkpoint : events.at(-1))?.position ?? tally.position;
    digest = checkpoint?.digest;
  }
  return { ...tally, digest };
}

/** Checks a copy by itself: its signatures, and each subject's hash chain. */
export async function verifyCopy(folder: string, key: PublicKey, after = 0): Promise<Verdict> {
  const segments = await listSegments(folder);
  const chains = new Chains("copy");
  const { position: _end, ...verdict } = await judge(
    { segments, key },
    after,
    ({ events, holds }) =>
      events.flatMap((event) => {
        const fault = chains.follow(event);
        // In a batch that holds, a broken chain is as the log gave it.
        return fault ? (holds ? faultAt(fault.kind, "log", fault) : fault) : [];
      }),
  );
  return verdict;
}

/** Checks the log against its copy. Whichever the signatures do not vouch for is the one changed. */
export async function verifyLog(log: Stream, copy: View, after = 0): Promise<Verdict> {
  const comparison = new Comparison(log, copy.segments, after);
  try {
    const { position, ...verdict } = await judge(copy, after, (block, tally) =>
      comparison.faultsIn(block, tally),
    );
    if (!verdict.ok || position >= copy.position) return verdict;
    const first = (await comparison.peek()) ?? { position: position + 1 };
    return { ...verdict, ok: false, fault: faultAt("cut", "copy", first) };
  } finally {
    await comparison.close();
  }
}

/** Reads the log in step with the copy's batches. */
class Comparison {
  readonly #sources: Record<"log" | "copy", () => AsyncGenerator<StoredMessage>>;
  readonly #stored: AsyncGenerator<StoredMessage>;
  readonly #retired: RetiredSessions;
  readonly #chains = new Chains("log");
  readonly #after: number;
  #next: StoredMessage | undefined;
  #position = 0;

  constructor(log: Stream, segments: Segment[], after: number) {
    this.#sources = { log: () => log.read(subjects.all), copy: () => copiedEvents(segments) };
    this.#stored = log.read(subjects.all, after + 1);
    this.#retired = new RetiredSessions(log);
    this.#after = after;
  }

  async peek(): Promise<StoredMessage | undefined> {
    return (this.#next ??= (await this.#stored.next()).value as StoredMessage | undefined);
  }

  async close(): Promise<void> {
    await this.#stored.return(undefined);
  }

  async *faultsIn(
    { events, checkpoint, signed, holds }: Block,
    tally: Verdict,
  ): AsyncGenerator<AuditFault> {
    for (const copied of events) {
      const broken = this.#chains.follow(copied);
      const expected = this.#position + 1;
      this.#position = copied.position;
      if (copied.position <= this.#after) continue;

      const stored = await this.peek();
      if (stored?.position === copied.position && sameBytes(stored, copied)) this.#next = undefined;
      else if (
        (stored?.position ?? Infinity) > copied.position &&
        (await this.#retired.includes(copied))
      ) {
        tally.retired++;
      } else return yield await this.#explain(holds, copied, stored);

      if (holds && broken) yield broken;
      // Positions count without gaps, so this one went before it could be copied.
      if (holds && copied.position > expected && !(await this.#retired.spans(expected))) {
        yield faultAt("removed", "log", { position: expected });
      }
    }
    const uncopied = signed && !holds ? await this.peek() : undefined;
    if (uncopied && uncopied.position <= (checkpoint?.position ?? 0)) {
      yield await this.#explain(false, undefined, uncopied);
    }
  }

  #explain(
    copyHolds: boolean,
    copied?: StoredMessage,
    stored?: StoredMessage,
  ): Promise<AuditFault> {
    const { log, copy } = this.#sources;
    return copyHolds
      ? explain({ record: "log", wanted: copied, found: stored, trusted: copy, suspect: log })
      : explain({ record: "copy", wanted: stored, found: copied, trusted: log, suspect: copy });
  }
}
