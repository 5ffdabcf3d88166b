// Plays a transcript of `scopebus instrument test` to a driver, in the instrument's place.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { gunzipSync } from "node:zlib";

export function readTranscript(path: string) {
  const [heading, ...lines] = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const exchanges = lines.map(({ command, reply = "", replyGzip }) => ({
    command: command as string,
    reply: replyGzip ? gunzipSync(Buffer.from(replyGzip, "base64")) : Buffer.from(reply),
  }));
  return { heading, exchanges };
}

/**
 * A command gets the reply of its next use in the transcript. A driver may poll more or less often
 * than it did then, so queries can be passed over or repeated, but no other command can.
 */
export async function play({ exchanges }: ReturnType<typeof readTranscript>) {
  /** The commands that the instrument was not sent at that point. They get no reply. */
  const unexpected: string[] = [];
  let next = 0;

  function answer(command: string) {
    const matches = (exchange) => exchange?.command === command;
    if (command.includes("?") && matches(exchanges[next - 1]) && !matches(exchanges[next]))
      return exchanges[next - 1];
    for (let at = next; at < exchanges.length; at++) {
      if (matches(exchanges[at])) return exchanges[(next = at + 1) - 1];
      // A force is repeated for as long as the scope is polled.
      if (!exchanges[at].command.includes("?") && !isRepeat(at)) break;
    }
    const earlier = exchanges.slice(0, next).findLast(matches);
    if (!earlier) unexpected.push(command);
    return earlier;
  }

  const isRepeat = (at: number) =>
    exchanges.slice(0, at).findLast(({ command }) => !command.includes("?"))?.command ===
    exchanges[at].command;

  const server = createServer({ noDelay: true }, (socket) => {
    const lines = createInterface(socket).on("error", () => undefined);
    lines.on("line", (command) => {
      let reply = answer(command)?.reply;
      // A driver spares a simulator the pauses that some real models need.
      if (reply && command === "*IDN?")
        reply = Buffer.from(reply.toString().replace(/,X+,/, ",SIMULATED,"));
      if (!reply?.length) return;
      // Over VXI-11 an end mark may have stood in for the line end.
      socket.write(reply.includes("\n", -2) ? reply : Buffer.concat([reply, Buffer.from("\n")]));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { address, unexpected, close: () => server.close() };
}
