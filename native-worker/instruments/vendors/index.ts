import { BrokerError } from "../../../protocols/errors.js";
import type { ScpiClient } from "../scpi/client.js";
import { shown, wrongReply } from "../scpi/replies.js";
import type { DialectName } from "../settings.js";
import type { Dialect } from "./dialect.js";
import { keysight } from "./keysight/driver.js";
import { rigol } from "./rigol/driver.js";
import { siglentLegacy } from "./siglent-legacy/driver.js";
import { siglent } from "./siglent/driver.js";
import { tektronix } from "./tektronix/driver.js";

const dialects = [rigol, siglentLegacy, siglent, keysight, tektronix];

/** An open connection, and what is at its other end. */
export interface ConnectedInstrument {
  scpi: ScpiClient;
  dialect: Dialect;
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
  const dialect = dialects.find((known) =>
    named ? known.name === named : known.speaks(maker, model),
  );
  if (!dialect) {
    throw new BrokerError("UNSUPPORTED", `There is no driver for ${shown(identity)}.`, {
      remedy: `If it speaks one of ${dialects.map(({ name }) => name).join(", ")}, name that as its dialect in the bench's configuration.`,
    });
  }
  scpi.send(...dialect.setup);
  // All four makers end a model's number with its count of channels: DS1104Z, MSO58.
  const count = Number(/([2468])(?!\d)/.exec(model)?.[1] ?? 2);
  return {
    scpi,
    dialect,
    identity,
    model,
    channels: Array.from({ length: count }, (_, at) => at + 1),
  };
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
