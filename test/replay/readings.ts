import { outcomeOf } from "../rigs/random-session.js";

/** What differs between a session and its replay by nature. */
export const anonymous = ({ sessionId, seq, warnings, ...rest }: any) => rest;

/** What every reading tool gives at the current stop, two levels of members deep. */
export async function readEverything(client, sessionId: string, expressions: string[]) {
  const read = async (name: string, args = {}) =>
    anonymous(await outcomeOf(client.call(name, { sessionId, ...args })));
  const readings: Record<string, any> = {};
  for (const name of [
    "debug_current_state",
    "debug_stack_trace",
    "debug_read_output",
    "analyzer_results",
  ]) {
    readings[name] = await read(name);
  }
  if (readings.debug_current_state.state !== "paused") return readings;
  readings.compact = await read("debug_snapshot");
  readings.full = await read("debug_snapshot", { full: true });

  async function expand(variablesReference: number, depth: number) {
    // An adapter may give new references each time that it is asked.
    if (readings[`members of ${variablesReference}`]) return;
    const page = (readings[`members of ${variablesReference}`] = await read("debug_variables", {
      variablesReference,
    }));
    const parent = page.variables?.find(
      ({ variablesReference, type }) => variablesReference && /object|array|list/i.test(type),
    );
    if (parent && depth > 0) await expand(parent.variablesReference, depth - 1);
  }
  for (const { id: frameId } of readings.debug_stack_trace.frames) {
    const { scopes } = (readings[`scopes of ${frameId}`] = await read("debug_scopes", { frameId }));
    await expand(scopes[0].variablesReference, 2);
    for (const expression of expressions) {
      readings[`${expression} in ${frameId}`] = await read("debug_evaluate", {
        expression,
        frameId,
        context: "watch",
      });
    }
  }
  return readings;
}

/** Walks a replay to its end and back, expecting at each stop what was read there live. */
export async function expectReplayToAgree(
  client,
  of: object,
  live: object[],
  expressions: string[],
) {
  const { sessionId } = await client.call("session_replay", of);
  for (const [at, expected] of live.entries()) {
    if (at > 0) await client.call("debug_step_over", { sessionId });
    expect(await readEverything(client, sessionId, expressions)).toEqual(expected);
  }
  for (const expected of live.toReversed().slice(1)) {
    await client.call("debug_step_back", { sessionId });
    expect(await readEverything(client, sessionId, expressions)).toEqual(expected);
  }
}
