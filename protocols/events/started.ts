// The first release takes a recording for edited if `capabilities` has a name that it does not
// know. So the log keeps timeTravel as a field beside them, which that release passes over.
import type { Capability } from "../engine-requests.js";
import type { DataOf } from "./envelope.js";
import type { SessionReport } from "./session.js";

type Started = DataOf<SessionReport, "session.started">;

export const startedWith = (capabilities: readonly Capability[]): Started => ({
  capabilities: capabilities.filter((each) => each !== "timeTravel"),
  ...(capabilities.includes("timeTravel") && { timeTravel: true }),
});

export const capabilitiesIn = ({ capabilities, timeTravel }: Started): Capability[] =>
  timeTravel ? [...capabilities, "timeTravel"] : capabilities;
