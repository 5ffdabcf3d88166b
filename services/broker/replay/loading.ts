import type { Logged } from "../../../protocols/events/envelope.js";
import type { SessionEvent } from "../../../protocols/events/session.js";
import type { Files } from "../../../protocols/file-transfer.js";
import { SessionProgram } from "../sessions/session-program.js";
import type { Recording } from "./recordings.js";
import type { Resize } from "./shared-cache.js";
import { KEPT_LOCALS_BYTES, Snapshots } from "./snapshots.js";
import { Timeline } from "./timeline.js";

/** What V8 takes for a character of text, for a line once it is split, and for a byte of a map. */
const [CHAR_BYTES, LINE_BYTES, MAP_BYTES] = [2, 24, 4];

/** Builds a recording, and reports the memory that it takes as it grows. */
export class Loading {
  readonly timeline: Timeline;
  readonly #resize: Resize;
  #programBytes = 0;

  constructor(sessionId: string, resize: Resize) {
    this.timeline = new Timeline(sessionId);
    this.#resize = resize;
  }

  /** Room is asked for first, so that a live session's event which is refused can be added later. */
  add(event: Logged<SessionEvent>, bytes: Uint8Array): void {
    this.#report(bytes.length);
    this.timeline.add(event, bytes);
  }

  async finish(files: Files, catchUp: Recording["catchUp"]): Promise<Recording> {
    const { timeline } = this;
    const { data } = timeline.created;
    const program = await SessionProgram.load(files, data);
    const { bundle } = data.launch;
    for (const { path } of bundle ? [bundle.script, ...bundle.sources] : []) {
      this.#programBytes += textBytes(program.program.text(path) ?? "");
    }
    if (bundle?.map) this.#programBytes += MAP_BYTES * (await files.info(bundle.map.hash)).size;
    this.#report(0);
    return { timeline, program, snapshots: new Snapshots(timeline, program), catchUp };
  }

  #report(moreBytes: number): void {
    this.#resize(this.timeline.memoryBytes + this.#programBytes + KEPT_LOCALS_BYTES + moreBytes);
  }
}

function textBytes(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return CHAR_BYTES * text.length + LINE_BYTES * lines;
}
