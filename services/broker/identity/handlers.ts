import { BrokerError } from "../../../protocols/errors.js";
import { packageVersion } from "../../../protocols/runtime/installation.js";
import { rights } from "../../../protocols/model/access.js";
import type { Result } from "../../../protocols/operations/index.js";
import { CALL_PROTOCOL } from "../../../protocols/wire/versions.js";
import type { Handlers } from "../calls/call.js";
import type { Access } from "./access.js";
import { statusOf } from "./roster.js";

/** In whole seconds, as a token has it, so that broker and server agree on the moment. */
function expiryAfter(ttlMs: number | undefined): string | undefined {
  if (ttlMs === undefined) return undefined;
  return new Date(Math.ceil((Date.now() + ttlMs) / 1000) * 1000).toISOString();
}

export const accessHandlers = (access: Access) =>
  ({
    async user_add({ name, ttlMs, ...given }, { author }) {
      const expiresAt = expiryAfter(ttlMs);
      const data = { name, ...given, expiresAt };
      const token = await access.add(
        (key) => ({ type: "user.added", data: { ...data, key } }),
        author,
      );
      return { name, token, expiresAt };
    },

    async bench_add({ name, ttlMs }, { author }) {
      const data = { name, expiresAt: expiryAfter(ttlMs) };
      const token = await access.add(
        (key) => ({ type: "bench.added", data: { ...data, key } }),
        author,
      );
      return { ...data, token };
    },

    async user_revoke({ name }, { author }) {
      await access.revoke({ kind: "user", name }, author);
      return { ok: true };
    },

    async bench_revoke({ name }, { author }) {
      await access.revoke({ kind: "bench", name }, author);
      return { ok: true };
    },

    async login_approve({ code, user }, { caller, author }) {
      const name = user ?? caller.user;
      if (name !== caller.user && caller.role !== "admin") {
        throw new BrokerError("FORBIDDEN", "Only an admin may sign a device in as someone else.", {
          remedy: "Leave out the user, to sign it in as yourself.",
        });
      }
      return { name, ...(await access.approveLogin(code, name, author)) };
    },

    login_deny: ({ code }) => access.logins.tell(code, { denied: true }),

    access_list() {
      const listed: Result<"access_list"> = { users: [], benches: [] };
      for (const member of access.members) {
        const { principal, addedAt, addedBy, expiresAt } = member;
        const status = statusOf(member, Date.now());
        const row = { name: principal.name, status, addedAt, addedBy, expiresAt };
        if (principal.kind === "bench") listed.benches.push(row);
        else listed.users.push({ ...row, ...rights.parse(principal) });
      }
      return listed;
    },

    whoami: (_args, { caller: { user, role, benches } }) => ({
      name: user,
      role,
      benches,
      roots: access.rootsOf(user),
      expiresAt: access.member(user)?.expiresAt,
      broker: { version: packageVersion, protocol: CALL_PROTOCOL },
    }),
  }) satisfies Handlers;
