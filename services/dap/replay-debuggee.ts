import type { Stop } from "../../protocols/model/debug.js";
import type { Input } from "../client/index.js";
import { Debuggee, type EditorContext, type Move } from "./debuggee.js";
import { describeEnding } from "./narration.js";

/** A recording. It has no events to follow: each move gives its stop at once. */
export class ReplayDebuggee extends Debuggee {
  #first: Stop = { state: "idle" };
  /** A console cannot take output back, so each piece is printed when it is first reached. */
  #printed = 0;
  /** Keeps the replay open for as long as the editor is there. */
  #watch: { stop(): void } | undefined;

  static async open(
    desk: EditorContext,
    args: Input<"session_replay">,
    signal: AbortSignal,
  ): Promise<ReplayDebuggee> {
    const first = await desk.client.call("session_replay", args, { signal });
    const replay = new ReplayDebuggee(desk, first.sessionId ?? "", "replay");
    replay.#first = first;
    const { sessionId } = replay;
    replay.advertise((await desk.client.call("session_describe", { sessionId })).capabilities);
    replay.#watch = await desk.client.watchSession(sessionId, { onEvent: () => undefined });
    return replay;
  }

  show(): Promise<void> {
    this.desk.editor.say("This is a replay. Type .help for the commands of this console.");
    this.sendStatus();
    return this.#arrive(this.#first);
  }

  async move(move: Move): Promise<void> {
    const stop = await this.desk.client.call(move, { sessionId: this.sessionId });
    this.desk.editor.channel.inTurn(() => this.#arrive(stop));
  }

  /** A recording knows each thread by its id, whatever the engine was. */
  override thread(threadId: number | undefined): number | undefined {
    return threadId;
  }

  end(): Promise<void> {
    this.desk.editor.channel.inTurn(() => this.sendTerminated());
    return Promise.resolve();
  }

  async leave(): Promise<void> {
    this.isOver = true;
    this.#watch?.stop();
    await this.desk.client.call("debug_disconnect", { sessionId: this.sessionId });
  }

  async #arrive(stop: Stop): Promise<void> {
    if (this.isOver) return;
    const { client, editor } = this.desk;
    await this.#printUpToHere();
    if (stop.state === "paused") {
      for (const warning of stop.warnings ?? []) editor.say(warning);
      return this.sendStopped(stop);
    }

    // An editor that is told of the end closes the session, and there would be no going back.
    const last = await client.call("debug_step_back", { sessionId: this.sessionId });
    const why = stop.state === "terminated" ? describeEnding(stop) : undefined;
    if (why) editor.say(why);
    if (last.state === "paused") {
      editor.say("The recording ends here. This is its last stop.");
      return this.sendStopped({ ...last, reason: "end of recording" });
    }
    editor.say(
      "The script never stopped, so there is nothing to step through. See recordSteps.",
      "important",
    );
    this.sendTerminated();
  }

  async #printUpToHere(): Promise<void> {
    for (let hasMore = true; hasMore && !this.isOver;) {
      const args = { sessionId: this.sessionId, cursor: this.#printed, limit: 10_000 };
      const page = await this.desk.client.call("debug_read_output", args);
      this.printer.print(page.entries);
      this.#printed = Math.max(this.#printed, page.nextCursor);
      hasMore = page.hasMore;
    }
  }
}
