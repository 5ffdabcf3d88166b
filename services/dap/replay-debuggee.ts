import type { Stop } from "../../protocols/model/debug.js";
import type { Input } from "../client/index.js";
import { Debuggee, type EditorContext, type Move } from "./debuggee.js";
import { describeEnding } from "./narration.js";

const UNTRUSTED =
  'Only the recorded stops are shown. To reach every statement, scopebus must run the file\'s script: attach with "trust": true.';

/** A recording. It has no events to follow: each move gives its stop at once. */
export class ReplayDebuggee extends Debuggee {
  #first: Stop = { state: "idle" };
  /** A console cannot take output back, so each piece is printed when it is first reached. */
  #printed = 0;
  /** Keeps the replay open for as long as the editor is there. */
  #watch: { stop(): void } | undefined;

  static async open(
    context: EditorContext,
    args: Input<"session_replay">,
    signal: AbortSignal,
  ): Promise<ReplayDebuggee> {
    const first = await context.client.call("session_replay", args, { signal });
    const replay = new ReplayDebuggee(context, first.sessionId ?? "", "replay");
    const isUntrusted = args.file !== undefined && !args.trust && first.warnings !== undefined;
    replay.#first = isUntrusted ? { ...first, warnings: [UNTRUSTED] } : first;
    replay.advertise((await replay.call("session_describe", {})).capabilities);
    replay.#watch = await context.client.watchSession(replay.sessionId, {
      onEvent: () => undefined,
    });
    return replay;
  }

  show(): Promise<void> {
    this.context.editor.say("This is a replay. Type .help for the commands of this console.");
    this.sendStatus();
    return this.arrive(this.#first);
  }

  move(move: Move): Promise<void> {
    return this.travel(move, {});
  }

  /** A recording knows each thread by its id, whatever the engine was. */
  override thread(threadId: number | undefined): number | undefined {
    return threadId;
  }

  end(): Promise<void> {
    this.context.editor.channel.inTurn(() => this.sendTerminated());
    return Promise.resolve();
  }

  async leave(): Promise<void> {
    this.isOver = true;
    this.#watch?.stop();
    await this.call("debug_disconnect", {});
  }

  protected async arrive(stop: Stop): Promise<void> {
    if (this.isOver) return;
    const { editor } = this.context;
    await this.#printUpToHere();
    if (stop.state === "paused" || stop === this.#first) {
      for (const warning of stop.warnings ?? []) editor.say(warning);
    }
    if (stop.state === "paused") return this.sendStopped(stop);

    // An editor that is told of the end closes the session, and there would be no going back.
    const last = await this.call("debug_step_back", {});
    const why = stop.state === "terminated" ? describeEnding(stop) : undefined;
    if (why) editor.say(why);
    if (last.state === "paused") {
      editor.say("The recording ends here. This is its last stop.");
      return this.sendStopped({ ...last, reason: "end of recording" });
    }
    editor.say("The script never stopped, so there is nothing to step through.", "important");
    this.sendTerminated();
  }

  async #printUpToHere(): Promise<void> {
    for (let hasMore = true; hasMore && !this.isOver;) {
      const page = await this.call("debug_read_output", { cursor: this.#printed, limit: 10_000 });
      this.printer.print(page.entries);
      this.#printed = Math.max(this.#printed, page.nextCursor);
      hasMore = page.hasMore;
    }
  }
}
