import { LRUCache } from "lru-cache";
import { BrokerError } from "../../../../protocols/errors.js";
import { decode, encode } from "../../../../protocols/runtime/json.js";
import { formatBytes, limits } from "../../../../protocols/limits.js";
import type { Principal } from "../../../../protocols/model/access.js";
import type { SessionSummary } from "../../../../protocols/operations/sessions.js";
import type { Stream } from "../../../../protocols/transport/stream.js";
import type { Holdings } from "./holdings.js";
import { cost, OpenUploads } from "./uploads.js";

/** A reading is added to as this broker stores more, and other brokers' additions show this late. */
const READING_LASTS_MS = 10_000;

type OwnedSession = Pick<SessionSummary, "owner" | "sessionId">;

const subjectOf = ({ owner, sessionId }: OwnedSession): string =>
  `index.log-bytes.${owner}.${sessionId}`;

/** Holds each user to a share of the store: their files, and the logs of their ended sessions. */
export class Shares {
  readonly #index: Stream;
  readonly #shareBytes: number;
  readonly #readings: LRUCache<string, { bytes: number }>;
  readonly #uploads = new Map<string, OpenUploads>();

  constructor(index: Stream, holdings: Holdings, shareBytes: number) {
    this.#index = index;
    this.#shareBytes = shareBytes;
    this.#readings = new LRUCache({
      max: 1000,
      ttl: READING_LASTS_MS,
      ignoreFetchAbort: true,
      fetchMethod: async (owner) => {
        let bytes = 0;
        for (const { hash, charged, size } of await holdings.list({ holder: owner })) {
          if (charged) bytes += cost(size);
          // Its commit may have reached another broker.
          this.uploadsOf(owner).close(hash);
        }
        for await (const message of index.read(subjectOf({ owner, sessionId: "*" }))) {
          bytes += decode(message.bytes) as number;
        }
        return { bytes };
      },
    });
  }

  uploadsOf(sender: string): OpenUploads {
    const uploads = this.#uploads.get(sender) ?? new OpenUploads();
    this.#uploads.set(sender, uploads);
    uploads.closeIdle();
    return uploads;
  }

  /** Throws TOO_LARGE unless `bytes` more fit. They include what has come of the file `hash`. */
  async check(who: Principal, bytes = 0, hash = ""): Promise<void> {
    if (who.kind === "user" && who.role === "admin") return;
    // A bench is charged for a capture only until the user who asked for it is.
    const shareBytes = Math.max(this.#shareBytes, who.kind === "bench" ? limits.dataFileBytes : 0);
    const stored = await this.#readings.forceFetch(who.name);
    const usedBytes = stored.bytes + this.uploadsOf(who.name).bytesBeside(hash);
    if (usedBytes + cost(bytes) <= shareBytes) return;
    const outcome = bytes > 0 ? `${formatBytes(bytes)} more does not fit` : "nothing more fits";
    throw new BrokerError(
      "TOO_LARGE",
      `${who.name} has used ${formatBytes(usedBytes)} of a share of ${formatBytes(shareBytes)} ` +
        `of the store, so ${outcome}.`,
      {
        remedy:
          "Ask an admin to raise --user-share of `scopebus up`, or to have old files removed with --keep-for.",
      },
    );
  }

  /** Notes what has just been stored in the name of `owner`, or taken off it. */
  add(owner: string, bytes: number): void {
    const reading = this.#readings.peek(owner);
    if (reading) reading.bytes += bytes;
  }

  /** Call this after a removal, which may have been anyone's. */
  forgetReadings(): void {
    this.#readings.clear();
  }

  async chargeSession(session: OwnedSession, logBytes: number): Promise<void> {
    await this.#index.put(subjectOf(session), encode(logBytes));
    this.add(session.owner, logBytes);
  }

  async refundSession(session: OwnedSession): Promise<void> {
    await this.#index.purge(subjectOf(session));
    this.#readings.delete(session.owner);
  }
}
