import { BrokerError } from "../../protocols/errors.js";
import type { ScpiClient } from "./scpi/client.js";
import { shown, wrongReply } from "./scpi/replies.js";
import type { Driver } from "./vendors/driver.js";
import { dialectNames, vendors, type DialectName } from "./vendors/index.js";

/** An open connection, and what is at its other end. */
export interface ConnectedInstrument {
  scpi: ScpiClient;
  dialect: DialectName;
  driver: Driver;
  identity: string;
  model: string;
  /** 1, 2, and so on. */
  channels: number[];
}

const MAX_STALE_LINES = 10_000;

export async function identify(
  scpi: ScpiClient,
  named?: DialectName,
): Promise<ConnectedInstrument> {
  const identity = await askIdentity(scpi);
  const [maker = "", model = ""] = identity
    .toUpperCase()
    .split(",")
    .map((field) => field.trim());
  // Every maker here ends a model's number with its count of channels: DS1104Z, MSO58.
  const count = Number(/([2468])(?!\d)/.exec(model)?.[1] ?? 2);
  const channels = Array.from({ length: count }, (_, at) => at + 1);
  for (const dialect of named ? [named] : dialectNames) {
    const { driver } = await vendors[dialect].loadDriver();
    if (!named && !driver.speaks(maker, model)) continue;
    scpi.send(...driver.setup);
    return { scpi, dialect, driver, identity, model, channels };
  }
  throw new BrokerError("UNSUPPORTED", `There is no driver for ${shown(identity)}.`, {
    remedy: `If it speaks one of ${dialectNames.join(", ")}, name that as its dialect in the bench's configuration.`,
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
