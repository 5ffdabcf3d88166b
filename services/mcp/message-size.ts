import { BrokerError } from "../../protocols/errors.js";
import { formatBytes, limits, MiB } from "../../protocols/limits.js";

/** Room for the largest file_put as base64, and for the rest of its request. */
export const MESSAGE_BYTES = Math.ceil(limits.filePutBytes / MiB / 0.75) * MiB + MiB;

export const messageTooLarge = (): BrokerError =>
  new BrokerError("TOO_LARGE", `The request is over ${formatBytes(MESSAGE_BYTES)}.`, {
    remedy: `file_put takes up to ${formatBytes(limits.filePutBytes)}. Give a larger file by its path.`,
  });
