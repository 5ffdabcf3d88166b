import { BrokerError } from "../../../protocols/errors.js";

export const notComparable = (
  why: string,
  remedy = "Record both with the same commands, or let session_check repeat one on the other's script.",
): BrokerError =>
  new BrokerError("NOT_COMPARABLE", `The recordings cannot be compared: ${why}.`, { remedy });
