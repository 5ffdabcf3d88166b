import { BrokerError } from "../../protocols/errors.js";
import type { ScpiClient } from "./scpi/client.js";
import { shown, wrongReply } from "./scpi/replies.js";
import { SIMULATED_SERIAL } from "./settings.js";
import type { Driver } from "./vendors/driver.js";
import { dialectNames, vendors, type DialectName } from "./vendors/index.js";

/** An open connection, and what is at its other end. */
export interface ConnectedInstrument {
  scpi: ScpiClient;
  dialect: DialectName;
  driver: Driver;
  identity: string;
  model: string;
  isSimulated: boolean;
  /** 1, 2, and so on. */
  channels: number[];
}

const MAX_STALE_LINES = 10_000;

export async function identify(
  scpi: ScpiClient,
  named?: DialectName,
): Promise<ConnectedInstrument> {
  const identity = await askIdentity(scpi);
  const [maker = "", model = "", serial = "", firmware = ""] = identity
    .toUpperCase()
    .split(",")
    .map((field) => field.trim());
  for (const dialect of named ? [named] : dialectNames) {
    const { dialect: found } = await vendors[dialect].loadDriver();
    if (!named && !found.fits({ maker, model, firmware })) continue;
    const driver = found.driverFor({ maker, model, firmware });
    // Every maker here ends a model's number with its count of channels: DS1104Z, MSO58.
    const count = driver.channelCount ?? Number(/([2468])(?!\d)/.exec(model)?.[1] ?? 2);
    const channels = Array.from({ length: count }, (_, at) => at + 1);
    if (serial !== SIMULATED_SERIAL) scpi.commandGapMs = driver.commandGapMs ?? 0;
    scpi.send(...driver.setup);
    const isSimulated = serial.startsWith(SIMULATED_SERIAL);
    return { scpi, dialect, driver, identity, model, isSimulated, channels };
  }
  throw new BrokerError("UNSUPPORTED", `No dialect is known to fit ${shown(identity)}.`, {
    remedy: `To try one, set dialect for this instrument in the bench's configuration to one of: ${dialectNames.join(", ")}.`,
  });
}

/** Some instruments keep a reply that a closed connection never took, and send it on the next. */
async function askIdentity(scpi: ScpiClient): Promise<string> {
  let line = await scpi.query("*IDN?");
  for (let stale = 0; stale < MAX_STALE_LINES; stale++) {
    const identity = /^(?:\*IDN )?([A-Za-z][\w &.-]{2,40},[ -+\--~]{3,40},[ -~]*,[ -~]*)$/.exec(
      line.slice(0, 300),
    )?.[1];
    if (identity !== undefined) return identity;
    line = await scpi.replies.line();
  }
  throw wrongReply("does not say what it is in answer to *IDN?");
}
