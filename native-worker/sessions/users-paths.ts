import type { EngineEvent } from "../engines/engine.js";
import type { SessionFolder } from "./session-folder.js";

/** An engine's event, with each uploaded file called what its user calls it. */
export function withUsersPaths(event: EngineEvent, files: SessionFolder): EngineEvent {
  switch (event.type) {
    case "stopped": {
      const { frames, exception } = event.data;
      const stack = exception?.stack && files.inUsersWords(exception.stack);
      const data = {
        ...event.data,
        frames: frames.map((at) => files.atUsersPath(at)),
        exception: exception && { ...exception, stack },
      };
      return { type: event.type, data };
    }
    case "breakpoints.bound": {
      const bindings = event.data.bindings.map((each) => ({
        ...each,
        at: each.at && files.atUsersPath(each.at),
      }));
      return { type: event.type, data: { bindings } };
    }
    case "source.read":
      return { type: event.type, data: files.atUsersPath(event.data) };
    default:
      return event;
  }
}
