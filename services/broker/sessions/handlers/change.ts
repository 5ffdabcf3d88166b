// The requests that change a paused script, which a replay therefore refuses.
import { parseResult } from "../../../../protocols/engine-requests.js";
import { timeouts } from "../../../../protocols/limits.js";
import type { Benches } from "../../benches/benches.js";
import type { Handlers } from "../../calls/call.js";
import { askUnderLease } from "../session-of-call.js";

export function changeHandlers(benches: Benches) {
  return {
    async debug_set_variable({ sessionId, ...request }, call) {
      const answer = await askUnderLease(benches, call, { kind: "setVariable", ...request });
      return parseResult("setVariable", answer);
    },

    async debug_custom_request({ command, arguments: args }, call) {
      const request = { kind: "custom", command, arguments: args } as const;
      return { body: await askUnderLease(benches, call, request, { takesMs: timeouts.waitMs }) };
    },
  } satisfies Handlers;
}
