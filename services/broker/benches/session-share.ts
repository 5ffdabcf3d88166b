import { limits } from "../../../protocols/limits.js";
import { maySee, roleAllows } from "../../../protocols/model/access.js";
import type { Access } from "../identity/index.js";

/** How many live sessions one user may have on a bench. Its only operator may have them all. */
export function sessionShare(access: Access, bench: string): number {
  const users = access.principals().filter((who) => who.kind === "user");
  const operators = users.filter(
    (user) => roleAllows(user.role, "operator") && maySee(user, bench),
  );
  return Math.max(limits.leastSessionShare, Math.floor(limits.sessionsPerBench / operators.length));
}
