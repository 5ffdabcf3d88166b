// Which versions of nats-server may keep the store.

/** Earlier ones never sync to disk, and on a cluster they let two writers fork a log. */
export const OLDEST_SERVER = "2.10";
/** The oldest line that its makers still mend. An earlier one runs only where someone chose it. */
export const CURRENT_SERVER = "2.14";

export const compareVersions = (one: string, other: string): number =>
  one.localeCompare(other, "en", { numeric: true });

export const isAtLeast = (version: string, wanted: string): boolean =>
  compareVersions(version, wanted) >= 0;
