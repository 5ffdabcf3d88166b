import fc from "fast-check";
import { BrokerError } from "../../protocols/errors.js";

/** What a user might do next in a session, with the line numbers of a twelve-line script. */
export const action = fc.oneof(
  {
    weight: 6,
    arbitrary: fc
      .constantFrom(
        "debug_step_over",
        "debug_step_into",
        "debug_step_into",
        "debug_step_out",
        "debug_continue",
      )
      .map((name) => [name, {}]),
  },
  {
    weight: 2,
    arbitrary: fc
      .uniqueArray(fc.integer({ min: 1, max: 14 }), { maxLength: 3 })
      .map((lines) => ["debug_set_breakpoints", { lines }]),
  },
  {
    weight: 2,
    arbitrary: fc
      .constantFrom("sum + 1", "i", "[sum, i]", "nothing.here")
      .map((expression) => ["debug_evaluate", { expression }]),
  },
);

/** A result, or the code of its error: both are things that a replay must give alike. */
export const outcomeOf = (call: Promise<object>): Promise<any> =>
  call.catch((error) => {
    if (!(error instanceof BrokerError) || error.code === "INTERNAL") throw error;
    return { error: error.code };
  });
