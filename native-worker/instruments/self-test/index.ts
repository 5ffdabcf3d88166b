// device_test: takes a scope through its driver's commands, and puts its settings back.
import { cancelled, messageOf } from "../../../protocols/errors.js";
import type { Result } from "../../../protocols/operations/index.js";
import { noteAsFound, putBack, type AsFound } from "../change.js";
import { store, type DeviceCall } from "../device-call.js";
import type { Instrument } from "../instrument.js";
import { checksOf, expect, isSkipped, type Check } from "./checks.js";
import { concealer, ScpiTranscript } from "./transcript.js";

type Tested = Omit<Result<"device_test">, "instrument" | "simulated">;

export async function selfTest(
  instrument: Instrument,
  channel: number,
  call: DeviceCall,
): Promise<Tested> {
  const transcript = new ScpiTranscript();
  return instrument.tapped(transcript, async () => {
    const { identity, dialect } = await instrument.turn(call.signal, (scope) =>
      Promise.resolve(scope),
    );
    const conceal = concealer(identity, instrument.address);
    const checks: Tested["checks"] = [];
    const run = async (name: string, check: Check): Promise<void> => {
      call.progress({ done: checks.length, message: name });
      try {
        checks.push({ name, outcome: "passed", detail: (await check()) ?? undefined });
      } catch (thrown) {
        const outcome = isSkipped(thrown) ? "skipped" : "failed";
        checks.push({ name, outcome, detail: conceal(messageOf(thrown)) });
      }
    };

    // Where the settings cannot be read they could not be put back, so nothing more is tried.
    let found: AsFound | undefined;
    await run("read the settings", async () => {
      found = await noteAsFound(instrument, [channel], call.signal);
    });
    if (found) {
      const asFound = found;
      const { probe = 1 } = asFound.settings.channels[channel - 1] ?? {};
      const all = checksOf({ instrument, channel, probe, transcript, call });
      for (const [name, check] of Object.entries(all)) {
        if (call.signal.aborted) break;
        await run(name, check);
        // A record that a failed check left behind must not hold up the next check.
        if (checks.at(-1)?.outcome !== "passed") instrument.unread.forget();
      }
      await run("put the settings back", async () => {
        const [off] = (await putBack(instrument, asFound)).adjusted;
        expect(!off, `${off?.setting} was ${off?.asked}, and is now ${off?.took}.`);
      });
    }
    if (call.signal.aborted) throw cancelled();

    const heading = { identity: conceal(identity), dialect, channel, checks };
    const file = transcript.toFile(heading, conceal);
    return { ...heading, transcript: await store("transcript.jsonl", [file], call) };
  });
}
