// Who is in, as the fold of the access log, and which changes to that are allowed.
import { BrokerError } from "../../../protocols/errors.js";
import type { AccessEvent, PrincipalAdded } from "../../../protocols/events/access.js";
import type { Logged } from "../../../protocols/events/envelope.js";
import { BROKER_ACTOR, REPLAY_BENCH } from "../../../protocols/ids.js";
import type { Principal } from "../../../protocols/model/access.js";

export interface Member {
  principal: Principal;
  key: string;
  addedAt: string;
  addedBy: string;
  expiresAt?: string | undefined;
  revoked?: true;
}

export interface Roster {
  /** The latest holder of each name. */
  members: ReadonlyMap<string, Member>;
  /** Only grows: a name that is added again has a new key, and its old tokens stay dead. */
  revokedKeys: readonly string[];
}

export const emptyRoster: Roster = { members: new Map(), revokedKeys: [] };

export function statusOf(member: Member, nowMs: number): "active" | "expired" | "revoked" {
  if (member.revoked) return "revoked";
  const expired = member.expiresAt !== undefined && Date.parse(member.expiresAt) <= nowMs;
  return expired ? "expired" : "active";
}

export const activeMembers = ({ members }: Roster, nowMs: number): Member[] =>
  [...members.values()].filter((member) => statusOf(member, nowMs) === "active");

export function evolve(roster: Roster, event: Logged<AccessEvent>): Roster {
  const withMember = (member: Member): Roster["members"] =>
    new Map(roster.members).set(event.data.name, member);
  switch (event.type) {
    case "user.added":
    case "bench.added": {
      const { key, expiresAt } = event.data;
      const member = { key, expiresAt, addedAt: event.at, addedBy: event.actor };
      return { ...roster, members: withMember({ ...member, principal: principalOf(event) }) };
    }
    case "user.revoked":
    case "bench.revoked": {
      const member = roster.members.get(event.data.name);
      if (!member) return roster;
      const revokedKeys = [...roster.revokedKeys, member.key];
      return { members: withMember({ ...member, revoked: true }), revokedKeys };
    }
    default:
      return roster;
  }
}

function principalOf({ type, data }: PrincipalAdded): Principal {
  if (type === "bench.added") return { kind: "bench", name: data.name };
  const { name, role, benches, roots } = data;
  return { kind: "user", name, role, ...(benches && { benches }), ...(roots && { roots }) };
}

export function checkAdmission(
  roster: Roster,
  { type, data }: PrincipalAdded,
  nowMs: number,
): void {
  const refuse = (message: string, remedy: string): never => {
    throw new BrokerError("INVALID_ARGUMENT", message, { remedy });
  };
  // Names that differ only in case would pass for each other with people, and on some disks.
  const wanted = data.name.toLowerCase();
  if (wanted === BROKER_ACTOR || wanted === REPLAY_BENCH) {
    refuse(`The name ${data.name} is reserved.`, "Choose another.");
  }
  const holder = activeMembers(roster, nowMs).find(
    ({ principal }) => principal.name.toLowerCase() === wanted,
  )?.principal;
  if (holder) {
    refuse(
      `There is already a ${holder.kind} named ${holder.name}.`,
      `Choose another name, or run \`scopebus ${holder.kind} revoke ${holder.name}\` first.`,
    );
  }
  const former = roster.members.get(data.name)?.principal;
  if (former && type !== `${former.kind}.added`) {
    refuse(`The log already knows ${data.name} as a ${former.kind}.`, "Choose another name.");
  }
  if (type === "user.added" && data.role === "admin" && data.benches) {
    refuse(
      "An admin cannot be held to some benches: they could add a user who is not.",
      "Leave out the benches, or give the role operator.",
    );
  }
  if (type === "user.added" && data.role === "admin" && data.roots) {
    refuse(
      "An admin cannot be held to some folders: they may use all of the server's roots.",
      "Leave out the roots, or give the role operator.",
    );
  }
}

/** Nothing for one who is revoked already, so that a revocation can be repeated. */
export function decideRevocation(
  roster: Roster,
  { kind, name }: Pick<Principal, "kind" | "name">,
  nowMs: number,
): AccessEvent[] {
  const member = roster.members.get(name);
  if (member?.principal.kind !== kind) {
    throw new BrokerError("NOT_FOUND", `There is no ${kind} named ${name}.`, {
      remedy: `Run \`scopebus ${kind} list\` to see them.`,
    });
  }
  if (member.revoked) return [];
  const admins = activeMembers(roster, nowMs).filter(
    ({ principal }) => principal.kind === "user" && principal.role === "admin",
  );
  if (admins.length === 1 && admins[0] === member) {
    throw new BrokerError("FORBIDDEN", `${name} is the only admin.`, {
      remedy: "Add another first, with `scopebus user add NAME --role admin`.",
    });
  }
  return [{ type: `${kind}.revoked`, data: { name } }];
}
