/** The shape of a stored event. Readers accept every earlier value; writers write this one. */
export const EVENT_FORMAT = 1;

/** Calls between a client and the broker, as major.minor. A minor only adds. */
export const CALL_PROTOCOL = "1.1";

/** Commands and reports between the broker and a bench, as major.minor. */
export const BENCH_ABI = "1.1";

/** The functions that the Windows addon exports, as major.minor. Its own is in version.h. */
export const ADDON_ABI = "1.0";

export type Compatibility = "ok" | "warn" | "fatal";

/** Another major cannot work; an older minor works but lacks what was added since. */
export function compatibility(ours: string, theirs: string): Compatibility {
  const [ourMajor, ourMinor = 0] = ours.split(".").map(Number);
  const [theirMajor, theirMinor = 0] = theirs.split(".").map(Number);
  if (ourMajor !== theirMajor) return "fatal";
  return theirMinor < ourMinor ? "warn" : "ok";
}
