import type { IncomingMessage } from "node:http";
import { checkSize } from "../../protocols/limits.js";

/** Throws TOO_LARGE for a body that says it is, before any of it has been read. */
export const checkBodySize = (bytes: string | number | undefined, mostBytes: number): void =>
  checkSize("The body", Number(bytes ?? 0), mostBytes, "Send less.");

/** For the bodies that Express's readers do not take: a file on its way to disk, and a response. */
export async function* chunksOf(
  message: IncomingMessage,
  mostBytes: number,
): AsyncGenerator<Buffer> {
  checkBodySize(message.headers["content-length"], mostBytes);
  let bytes = 0;
  for await (const chunk of message as AsyncIterable<Buffer>) {
    checkBodySize((bytes += chunk.length), mostBytes);
    yield chunk;
  }
}
