import { crc32 } from "node:zlib";
import type { DebugProtocol } from "@vscode/debugprotocol";
import type { BrokerError, ErrorCode } from "../../protocols/errors.js";
import { withShellCalls } from "../../protocols/operations/shell-calls.js";

/** The broker's remedies name its operations, which a person in an editor does not have. */
const remedies: Partial<Record<ErrorCode, string>> = {
  NOT_IN_CONTROL: 'To take over, type .take in the debug console, or attach with "control": true.',
  NOT_PAUSED: "Pause the script, or answer its dialog (type .dialog in the debug console).",
  STALE_REFERENCE: "The script has moved on since; select a frame again.",
};

/** These requests fail in passing, as when a hover names nothing, and the editor shows that in place. */
const quiet = new Set([
  "threads",
  "stackTrace",
  "scopes",
  "variables",
  "evaluate",
  "exceptionInfo",
  "source",
  "loadedSources",
]);

const remedyOf = ({ code, remedy }: BrokerError): string =>
  remedies[code] ?? withShellCalls(remedy);

export const explain = (error: BrokerError): string =>
  `${error.message} ${remedyOf(error)} [${error.code}]`;

/** Editors differ in which of `message` and `format` they show, so each says everything. */
export function failureOf(
  command: string,
  error: BrokerError,
): Pick<DebugProtocol.ErrorResponse, "success" | "message" | "body"> {
  const { code } = error;
  const cancelled = code === "CANCELLED";
  return {
    success: false,
    message: cancelled ? "cancelled" : explain(error),
    body: {
      error: {
        // The protocol wants a number. This one never changes, however the codes are ordered.
        id: crc32(code) >>> 1,
        format: explain(error),
        variables: { code, remedy: remedyOf(error) },
        showUser: !cancelled && !quiet.has(command),
      },
    },
  };
}
