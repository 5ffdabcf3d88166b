import { sessionId } from "../../protocols/ids.js";
import type { Client, Input, Result } from "../client/index.js";
import { withClient, type EndpointFlags } from "./connect.js";
import { reportFailure } from "./failure.js";
import { printable } from "./stepper/render.js";

export type CheckFlags = EndpointFlags &
  Omit<Input<"session_check">, "file" | "sessionId"> & { json?: boolean };

/** A word on the command line is a file if there is one of that name, else it may be a session. */
export async function recordingArgs(
  client: Client,
  word: string,
): Promise<{ file: string } | { sessionId: string }> {
  const isSession =
    sessionId.safeParse(word).success && word.includes("-") && !(await client.disk.hasFile(word));
  return isSession ? { sessionId: word } : { file: word };
}

/** Gives the exit code. */
export async function checkRecording(recording: string, flags: CheckFlags): Promise<number> {
  const { url, token, ca, json, ...settings } = flags;
  const check = async (client: Client): Promise<Result<"session_check">> =>
    client.call("session_check", { ...(await recordingArgs(client, recording)), ...settings });
  try {
    const result = await withClient({ url, token, ca }, check, { autostart: true });
    const { same, difference, compared, tookMs } = result;
    const words = difference
      ? `Differs (${difference.kind}): ${difference.message}\nLook at it with: scopebus replay ${result.sessionId}`
      : `Same: whole values at ${compared} points, and all effects (${tookMs} ms).`;
    console.log(json ? JSON.stringify(result) : printable(words));
    return same ? 0 : 1;
  } catch (error) {
    reportFailure(error, (remedy) =>
      remedy.replace("`generated`", "--generated").replace("maxMs", "--max-ms"),
    );
    return 2;
  }
}
