import type { Socket } from "node:net";
import { MAX_LINE_CHARS, type Connection } from "./interpreter.js";

/** SCPI on a raw socket: lines come in, and their answers go out as they are. */
export async function* serveSocket(socket: Socket, run: Connection): AsyncGenerator<Buffer> {
  let rest = "";
  for await (const chunk of socket.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    const lines = (rest + chunk.toString("latin1")).split("\n");
    rest = lines.pop() ?? "";
    // A web page can make a browser post lines to any local port.
    if (rest.length > MAX_LINE_CHARS || / HTTP\/1/.test(lines[0] ?? ""))
      throw new Error("This is not SCPI.");
    for (const line of lines) yield* run(line) ?? [];
  }
}
