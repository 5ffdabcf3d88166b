import { BrokerError } from "../../protocols/errors.js";
import type { Input, Result } from "../../protocols/operations/index.js";

export interface LibraryReader {
  call(name: "data_list", args: Input<"data_list">): Promise<Result<"data_list">>;
}

/** The handle of the newest waveform that has a name in the library, if any has. */
export async function handleNamed(
  reader: LibraryReader,
  name: string,
): Promise<string | undefined> {
  const { waveforms } = await reader.call("data_list", { name });
  const users = [...new Set(waveforms.map(({ user }) => user))];
  if (users.length < 2) return waveforms[0]?.dataFile;
  const message = `${users.join(" and ")} each have a waveform named ${JSON.stringify(name)}.`;
  throw new BrokerError("INVALID_ARGUMENT", message, {
    remedy: "Give the handle of the one that you mean, which data_list shows.",
  });
}
