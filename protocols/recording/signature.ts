// The header has the hash of the last event and of each file, so its signature covers them all.
import { PublicKey, type SigningKey } from "../runtime/signing.js";
import { RECORDING_FORMAT, type RecordingHeader } from "./format.js";

/** The key also signs tokens. With this in front, neither signature can pass for the other. */
const PREFIX = Buffer.from(`${RECORDING_FORMAT}\n`);

const endingOf = (signature: string): Buffer => Buffer.from(`,"signature":"${signature}"}`);

/** The header's line. What is signed is every byte before the signature, which comes last. */
export function signedLine(header: RecordingHeader, key: SigningKey): Buffer {
  const start = Buffer.from(JSON.stringify({ ...header, key: key.public.text }).slice(0, -1));
  return Buffer.concat([start, endingOf(key.sign(Buffer.concat([PREFIX, start])))]);
}

/** Whether the line is unsigned, or else is just what the key that it names has signed. */
export function signatureHolds(line: Buffer, { key, signature }: RecordingHeader): boolean {
  if (key === undefined || signature === undefined) return key === signature;
  const ending = endingOf(signature);
  const signed = Buffer.concat([PREFIX, line.subarray(0, -ending.length)]);
  return (
    ending.equals(line.subarray(-ending.length)) && new PublicKey(key).signed(signed, signature)
  );
}
