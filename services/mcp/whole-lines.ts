import { Transform } from "node:stream";

const NEWLINE = 0x0a;
/** Of a line that is too long, enough of each end to hold its request's id. */
const KEPT_BYTES = 200;

/**
 * Passes on only whole lines of at most `limitBytes`. The SDK copies all that it has at every
 * chunk, which for a large file_put takes seconds, and it hangs up on a line past its limit.
 */
export function wholeLines(
  limitBytes: number,
  tooLong: (line: { bytes: number; head: string; tail: string }) => void,
): Transform {
  let parts: Buffer[] = [];
  let bytes = 0;

  function add(part: Buffer): void {
    parts.push(part);
    bytes += part.length;
    if (bytes <= limitBytes) return;
    const all = Buffer.concat(parts);
    parts = [all.subarray(0, KEPT_BYTES), all.subarray(-KEPT_BYTES)];
  }

  function finish(stream: Transform): void {
    const [head = "", tail = ""] = bytes > limitBytes ? parts.map(String) : [];
    if (bytes > limitBytes) tooLong({ bytes, head, tail });
    else stream.push(Buffer.concat(parts));
    [parts, bytes] = [[], 0];
  }

  return new Transform({
    readableObjectMode: true,
    transform(chunk: Buffer, _encoding, done) {
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start) + 1) > 0; start = end) {
        add(chunk.subarray(start, end));
        finish(this);
      }
      if (start < chunk.length) add(chunk.subarray(start));
      done();
    },
  });
}
