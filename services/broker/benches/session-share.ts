import { limits } from "../../../protocols/limits.js";
import { maySee, roleAllows } from "../../../protocols/model/access.js";
import type { Access } from "../identity/index.js";

/** How many live sessions one user may have on a bench. Its only operator may have them all. */
export function sessionShare(access: Access, bench: string): number {
  const operators = access.members.filter(({ principal: { name } }) => {
    const active = access.principal(name);
    if (active?.kind !== "user" || !roleAllows(active.role, "operator")) return false;
    return maySee(active, bench);
  });
  return Math.max(limits.leastSessionShare, Math.floor(limits.sessionsPerBench / operators.length));
}
