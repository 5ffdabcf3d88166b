// Reads and writes a driver's table of settings.
import { unsupported, type BrokerError } from "../../protocols/errors.js";
import type { ScpiClient } from "./scpi/client.js";
import type { Table } from "./vendors/driver.js";

export async function readTable<Values>(
  scpi: ScpiClient,
  table: Partial<Table<Values>>,
): Promise<Partial<Values>> {
  const values: Partial<Values> = {};
  for (const name in table) {
    const value = await table[name]?.read(scpi);
    if (value !== undefined) values[name] = value;
  }
  return values;
}

export const lacking = (name: string, value: unknown): BrokerError =>
  unsupported(
    `${name} ${JSON.stringify(value)}`,
    "This scope does not have it. Nothing was changed.",
  );

/** In the table's order, which puts the probe before what it scales. */
export async function commandsOf<Values>(
  scpi: ScpiClient,
  table: Partial<Table<Values>>,
  values: Partial<NoInfer<Values>>,
): Promise<string[]> {
  const all: string[] = [];
  for (const name in table) {
    const value = values[name];
    const commands = value === undefined ? [] : await table[name]?.write(value, scpi);
    if (!commands) throw lacking(name, value);
    all.push(...commands);
  }
  return all;
}
