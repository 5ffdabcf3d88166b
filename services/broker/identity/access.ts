import { BrokerError } from "../../../protocols/errors.js";
import type { AccessEvent, PrincipalAdded } from "../../../protocols/events/access.js";
import type { Author } from "../../../protocols/events/envelope.js";
import { BROKER_ACTOR } from "../../../protocols/ids.js";
import type { Logger } from "../../../protocols/runtime/logger.js";
import type { Principal } from "../../../protocols/model/access.js";
import { log, stored } from "../../../protocols/wire/subjects.js";
import type { Bus } from "../../../protocols/transport/bus.js";
import type { Stream } from "../../../protocols/transport/stream.js";
import { Journal } from "../store/journal.js";
import type { BrokerCredentials } from "./accounts.js";
import { DeviceLogins, type Asker } from "./logins.js";
import { Revocations } from "./revocations.js";
import {
  activeMembers,
  checkAdmission,
  decideRevocation,
  emptyRoster,
  evolve,
  statusOf,
  type Member,
  type Roster,
} from "./roster.js";

export interface AccessOptions {
  log: Stream;
  core: Bus;
  sys: Bus;
  credentials: BrokerCredentials;
  logger: Logger;
}

/** setTimeout fires at once when given more than about 24 days. */
const LONGEST_TIMER_MS = 24 * 3_600_000;

/** Who may come in. NATS proves a caller's name; this says what the name may do. */
export class Access {
  readonly logins: DeviceLogins;
  readonly #options: AccessOptions;
  readonly #journal: Journal<Roster, AccessEvent>;
  readonly #revocations: Revocations;
  readonly #listeners = new Set<(name: string) => void>();
  readonly #stops: (() => void)[];
  /** The names that were admitted when listeners were last told, by key. */
  #admitted = new Map<string, string>();
  #expiry: NodeJS.Timeout | undefined;

  private constructor(options: AccessOptions, journal: Journal<Roster, AccessEvent>) {
    this.logins = new DeviceLogins(options.core);
    this.#options = options;
    this.#journal = journal;
    this.#revocations = new Revocations(options, () => journal.state.revokedKeys);
    const { core, sys } = options;
    this.#stops = [
      core.subscribe(stored(log.access), () => this.#follow()),
      core.onLink((up) => up && this.#follow()),
      sys.onLink((up) => up && void this.#revocations.publishAgain().catch(() => undefined)),
    ];
  }

  static async open(options: AccessOptions): Promise<Access> {
    const journal = await Journal.open(options.log, log.access, { initial: emptyRoster, evolve });
    const access = new Access(options, journal);
    await journal.change(({ members }) =>
      members.size > 0
        ? []
        : options.credentials.founders.map((one) => ({ ...founding(one), actor: BROKER_ACTOR })),
    );
    await access.#refresh();
    await access.#revocations.publish();
    return access;
  }

  /** Whether the log can be reached. */
  get isLinked(): boolean {
    return this.#options.core.isUp;
  }

  get members(): Member[] {
    return [...this.#journal.state.members.values()];
  }

  /** Undefined when unknown, revoked or expired. */
  member(name: string): Member | undefined {
    const member = this.#journal.state.members.get(name);
    return member && statusOf(member, Date.now()) === "active" ? member : undefined;
  }

  principal(name: string): Principal | undefined {
    return this.member(name)?.principal;
  }

  rootsOf(user: string): string[] | undefined {
    const principal = this.principal(user);
    return principal?.kind === "user" ? principal.roots : undefined;
  }

  /** Another broker may have added the name a moment ago. */
  async principalFresh(name: string): Promise<Principal | undefined> {
    if (!this.member(name)) await this.#refresh();
    return this.principal(name);
  }

  /** Like `principalFresh`, but an unknown name is UNAUTHENTICATED. */
  async require(name: string): Promise<Principal> {
    const principal = this.principal(name) ?? (await this.principalFresh(name));
    if (principal) return principal;
    throw new BrokerError("UNAUTHENTICATED", `${name} is not known, or has been revoked.`, {
      remedy: "Ask an admin for a new token.",
    });
  }

  /** True of a revoked bench too. */
  wasBench(name: string): boolean {
    return this.#journal.state.members.get(name)?.principal.kind === "bench";
  }

  /** Everyone who is neither revoked nor expired. */
  principals(): Principal[] {
    return activeMembers(this.#journal.state, Date.now()).map(({ principal }) => principal);
  }

  benches(): string[] {
    return this.principals().flatMap(({ kind, name }) => (kind === "bench" ? [name] : []));
  }

  /** Hears of each user or bench that is revoked, or whose token expires. */
  onRevoked(listener: (name: string) => void): void {
    this.#listeners.add(listener);
  }

  /** Logs the admission that `withKey` makes of a new key, and gives its token. */
  async add(withKey: (key: string) => PrincipalAdded, author: Author): Promise<string> {
    const { newMemberKey } = await import("./nkeys.js");
    const admission = withKey(newMemberKey());
    // The broker knows callers by name, so a former holder's token must be dead at the server first.
    await this.#refresh();
    await this.#revocations.publish();
    await this.#journal.change((roster) => {
      checkAdmission(roster, admission, Date.now());
      return [{ ...admission, ...author }];
    });
    this.#announce();
    return this.tokenOf(admission.data.name);
  }

  async revoke(who: Pick<Principal, "kind" | "name">, author: Author): Promise<void> {
    await this.#refresh();
    await this.#journal.change((roster) =>
      decideRevocation(roster, who, Date.now()).map((event) => ({ ...event, ...author })),
    );
    this.#announce();
    await this.#revocations.publish();
  }

  /** Gives the device that shows `userCode` a token of the user `name`. */
  async approveLogin(userCode: string, name: string, author: Author): Promise<Asker> {
    if ((await this.principalFresh(name))?.kind !== "user") {
      throw new BrokerError("NOT_FOUND", `There is no user named ${name}.`, {
        remedy: `Run \`scopebus user add ${name} --role ROLE\` first.`,
      });
    }
    const asker = await this.logins.tell(userCode, {});
    await this.#journal.append({ type: "login.approved", data: { name, ...asker }, ...author });
    return this.logins.tell(userCode, { token: await this.tokenOf(name) });
  }

  /** One more token for someone who is in. It expires, and is revoked, with their others. */
  async tokenOf(name: string): Promise<string> {
    const member = this.member(name);
    if (!member) {
      throw new BrokerError("UNAUTHENTICATED", `${name} has been revoked, or has expired.`, {
        remedy: "Ask an admin to add the name again.",
      });
    }
    const { signToken } = await import("./keys.js");
    return signToken(this.#options.credentials, { ...member, name });
  }

  /**
   * A token that works for a founder: `original`, unless that was revoked. Whoever holds the
   * broker's keys is let in again, since nothing could keep them out.
   */
  async founderToken(kind: Principal["kind"], name: string, original: string): Promise<string> {
    const member = this.member(name);
    if (!member) return this.add((key) => founding({ kind, name, key }), { actor: BROKER_ACTOR });
    const unchanged = this.#options.credentials.founders.some(({ key }) => key === member.key);
    return unchanged ? original : this.tokenOf(name);
  }

  close(): void {
    for (const stop of this.#stops) stop();
    clearTimeout(this.#expiry);
    this.#revocations.close();
  }

  async #refresh(): Promise<void> {
    await this.#journal.refresh();
    this.#announce();
  }

  #follow(): void {
    this.#refresh()
      .then(() => this.#revocations.publish())
      .catch((err: unknown) =>
        this.#options.logger.warn({ err }, "could not follow the access log"),
      );
  }

  /** Tells the listeners who has gone, and wakes again when the next token expires. */
  #announce(): void {
    const nowMs = Date.now();
    const active = activeMembers(this.#journal.state, nowMs);
    const before = this.#admitted;
    this.#admitted = new Map(active.map(({ key, principal }) => [key, principal.name]));
    for (const [key, name] of before) {
      if (!this.#admitted.has(key)) this.#listeners.forEach((listener) => listener(name));
    }
    const waitsMs = active.flatMap(({ expiresAt }) =>
      expiresAt ? Date.parse(expiresAt) - nowMs : [],
    );
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(
      () => this.#announce(),
      Math.min(LONGEST_TIMER_MS, ...waitsMs),
    ).unref();
  }
}

function founding({ kind, name, key }: BrokerCredentials["founders"][number]): PrincipalAdded {
  return kind === "user"
    ? { type: "user.added", data: { name, key, role: "admin" } }
    : { type: "bench.added", data: { name, key } };
}
