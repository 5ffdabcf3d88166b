// The messages between the stand-in host (../host/wire.h) and its relay.
import type { Socket } from "node:net";

function head(tag: string, number: number) {
  const bytes = Buffer.alloc(5, tag);
  bytes.writeInt32LE(number | 0, 1);
  return bytes;
}

const sized = (tag: string, bytes: Uint8Array) => Buffer.concat([head(tag, bytes.length), bytes]);

function encode(value: unknown): Buffer {
  if (typeof value === "number") return head("i", value);
  if (typeof value === "boolean") return head("t", Number(value));
  if (typeof value === "string") return sized("s", Buffer.from(value, "utf16le"));
  if (value instanceof Uint8Array) return sized("b", value);
  if (Array.isArray(value)) return Buffer.concat([head("a", value.length), ...value.map(encode)]);
  return Buffer.from("e");
}

function decode(bytes: Buffer, cursor = { at: 0 }): any {
  const tag = String.fromCharCode(bytes[cursor.at++]);
  if (tag === "e") return undefined;
  const number = bytes.readInt32LE(cursor.at);
  cursor.at += 4;
  if (tag === "i") return number;
  if (tag === "s") return bytes.toString("utf16le", cursor.at, (cursor.at += number));
  return Array.from({ length: number }, () => decode(bytes, cursor));
}

/** A message's length goes before it, with no tag. */
export const send = (socket: Socket, message: unknown[]) =>
  void socket.write(sized("-", encode(message)).subarray(1));

export function onMessages(socket: Socket, receive: (message: any[]) => void) {
  let pending = Buffer.alloc(0);
  socket.setNoDelay().on("error", () => undefined);
  socket.on("data", (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readInt32LE()) {
      const message = pending.subarray(4, 4 + pending.readInt32LE());
      pending = pending.subarray(4 + message.length);
      receive(decode(message));
    }
  });
}
