// A statement of a run, as a person names it at a prompt.
import { BrokerError } from "../errors.js";

export const SEEK_USAGE = "POINT | output TEXT | marker N | sample N";

type Place = Partial<{ point: number; output: string; marker: number; sample: number }>;

/** Gives the argument of replay_seek. `command` is what the person typed before the place. */
export function parseSeekPlace(command: string, words: string): Place {
  const [, output] = /^output\s+(.+)$/s.exec(words) ?? [];
  if (output !== undefined) return { output: output.replace(/^"(.+)"$/s, "$1") };
  const [, kind = "point", digits] = /^(?:(point|marker|sample)\s+)?(\d+)$/.exec(words) ?? [];
  if (digits !== undefined) return { [kind]: Number(digits) };
  throw new BrokerError("INVALID_ARGUMENT", "That names no statement.", {
    remedy: `Type ${command} ${SEEK_USAGE}.`,
  });
}
