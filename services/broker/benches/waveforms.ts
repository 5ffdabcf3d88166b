// Which waveform a launch gets when it names none. The broker chooses, so that the log says which.
import { BrokerError } from "../../../protocols/errors.js";
import type { EngineInfo } from "../../../protocols/model/bench.js";
import type { FileRef } from "../../../protocols/model/files.js";
import type { Call } from "../calls/call.js";
import type { OwnedBench } from "./owned-bench.js";

export interface ChosenWaveform {
  dataFile?: FileRef | undefined;
  /** For the first Stop: what the script reads, where the caller did not say. */
  told?: string;
}

/** Whether the engine's scripts run in the bench's one real host program, which keeps its last waveform open. */
export const usesHostProgram = ({ online }: OwnedBench, { kind, exclusive }: EngineInfo): boolean =>
  kind === "com" || (kind === "adapter" && exclusive && online.addon !== undefined);

/** A rerun has the waveform of its recording or none, whatever its caller has opened since. */
export function chooseWaveform(
  bench: OwnedBench,
  engine: EngineInfo,
  { attached, caller }: Call,
  { isRerun }: { isRerun: boolean },
): ChosenWaveform {
  if (attached.files.dataFile) return { dataFile: attached.files.dataFile };
  const inHost = usesHostProgram(bench, engine);
  if (engine.kind !== "virtual" && !inHost) return {};

  const { waveforms } = bench.state;
  const latest = waveforms.at(-1);
  if (inHost && latest && latest.user !== caller.user) {
    const message = `The host program on ${bench.name} has a waveform of ${latest.user}'s open.`;
    throw new BrokerError("INVALID_ARGUMENT", message, {
      remedy: "Give dataFile, or open a waveform of your own with app_open_file.",
    });
  }
  const own = waveforms.find(({ user }) => user === caller.user)?.file;
  // A host program reads its open file even in a rerun, so there the log must name that file.
  if (own && (inHost || !isRerun))
    return { dataFile: own, told: `${own.path}, which you last opened` };
  // The virtual engine of ABI 1.0 gives a launch with no waveform the one that anyone last opened.
  if (!inHost && latest && bench.online.abi === "1.0") {
    const message = `The older worker of ${bench.name} would run the script on a waveform of ${latest.user}'s.`;
    throw new BrokerError("VERSION_MISMATCH", message, {
      remedy: "Upgrade scopebus on the bench, or give dataFile.",
    });
  }
  return {
    told: inHost ? "whichever the host program has open, not recorded" : "the built-in signal",
  };
}

export const logOpened = (bench: OwnedBench, { author }: Call, file: FileRef): Promise<void> =>
  bench.change(author, () => [{ type: "waveform.opened", data: { file } }]);

/** Logs what an operation that the bench has just run did to its host program's waveform. */
export async function followWaveform(
  bench: OwnedBench,
  call: Call,
  args: Record<string, unknown>,
): Promise<void> {
  const { operation, attached, author } = call;
  if (operation.name === "app_open_file" && attached.files.dataFile) {
    await logOpened(bench, call, attached.files.dataFile);
  } else if (operation.name === "remote_host" && args.action === "stop") {
    await bench.change(author, () => [{ type: "waveform.closed", data: {} }]);
  }
}

/** An adapter that is not told of the launch's waveform would compute on whichever one is open. */
export function checkAdapterIsTold(
  engine: EngineInfo,
  { attached }: Call,
  adapterArguments: object = {},
): void {
  if (!attached.files.dataFile || !engine.needsDataFileArgument) return;
  if (JSON.stringify(adapterArguments).includes("${dataFile}")) return;
  throw new BrokerError("INVALID_ARGUMENT", `The adapter ${engine.name} would not read dataFile.`, {
    remedy:
      'Give the adapter\'s own argument for a waveform as "${dataFile}", in adapterArguments or in ' +
      "the bench's configuration. Or open the waveform in the host program, and give no dataFile.",
  });
}
