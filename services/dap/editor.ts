import { OutputEvent } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { toUri } from "./path-map.js";
import type { Arguments } from "./requests.js";

/** The way back to one editor. */
export interface Channel {
  sendEvent(event: DebugProtocol.Event): void;
  /** Runs `job` after the answers and events that are already on their way. */
  inTurn(job: () => void | Promise<void>): void;
  /** The editor has left much of what we sent unread. */
  readonly isBehind: boolean;
  close(): void;
}

/** An editor, with the conventions that it asked for in `initialize`. */
export class Editor {
  readonly channel: Channel;
  readonly asked: Arguments<"initialize">;

  constructor(channel: Channel, asked: Arguments<"initialize">) {
    this.channel = channel;
    this.asked = asked;
  }

  emit(event: DebugProtocol.Event): void {
    this.channel.sendEvent(event);
  }

  /** A line of our own in the debug console. */
  say(text: string, category: "console" | "important" = "console"): void {
    this.emit(new OutputEvent(`${text}\n`, category));
  }

  line(line: number): number {
    return Math.max(0, this.asked.linesStartAt1 ? line : line - 1);
  }

  sessionLine(editorLine: number): number {
    return this.asked.linesStartAt1 ? editorLine : editorLine + 1;
  }

  column(column: number): number {
    return Math.max(0, this.asked.columnsStartAt1 ? column : column - 1);
  }

  path(path: string): string {
    return this.asked.pathFormat === "uri" ? toUri(path) : path;
  }
}
