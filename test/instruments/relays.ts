// How a Tap finds the commands in each transport's bytes.
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { rpcRecord, rpcRecords } from "../../native-worker/instruments/transports/rpc.js";

/** Writing to `client` answers in the simulator's place, and writing to `instrument` sends it commands. */
export type Mischief = (client: any, instrument: { write(lines: string): unknown }) => unknown;
export type Relay = (
  client: Socket,
  instrument: Socket,
  mischiefFor: (command: string) => Mischief | undefined,
) => unknown;

const tcp: Relay = (client, instrument, mischiefFor) => {
  instrument.pipe(client);
  const lines = createInterface(client).on("error", () => undefined);
  lines.on("line", (line) => {
    const mischief = mischiefFor(line);
    if (mischief) mischief(client, instrument);
    else instrument.write(`${line}\n`);
  });
};

const [PORTMAPPER, CREATE_LINK, WRITE, READ] = [100_000, 10, 11, 12];

/** It has no portmapper, which would send the client straight to the simulator. */
const vxi11: Relay = async (client, instrument, mischiefFor) => {
  const answers = rpcRecords(instrument, Infinity);
  let forged: { bytes: Buffer; isLast: boolean } | undefined;
  const forger = {
    write: (bytes) => (forged = { bytes: Buffer.from(bytes), isLast: false }),
    end: (bytes) => (forged = { bytes: Buffer.from(bytes), isLast: true }),
  };
  try {
    for await (const call of rpcRecords(client, Infinity)) {
      if (client.writableEnded) continue;
      const words = (count: number) => Array.from({ length: count }, () => call.uint());
      const header = words(10);
      const [id, , , program, , procedure] = header;
      const reply = (...results) => client.write(rpcRecord(id, 1, 0, 0, 0, ...results));
      /** Passes the call on, and gives the first `count` words of the results, and any data. */
      const pass = async (count: number, ...args) => {
        instrument.write(rpcRecord(...header, ...args));
        const { value } = await answers.next();
        const results = Array.from({ length: 6 + count }, () => value.uint()).slice(5);
        return procedure === READ ? [...results, value.opaque()] : results;
      };
      if (program === PORTMAPPER) reply(1);
      else if (procedure === CREATE_LINK) reply(...(await pass(4, ...words(3), call.opaque())));
      else if (procedure === WRITE) {
        const [args, data] = [words(4), call.opaque()];
        const mischief = mischiefFor(data.toString().trimEnd());
        let lines = mischief ? "" : data.toString();
        mischief?.(forger, { write: (more) => (lines += more) });
        await pass(2, ...args, Buffer.from(lines));
        reply(0, 0, data.length);
      } else if (procedure !== READ) reply(0, 0);
      else if (!forged) reply(...(await pass(2, ...words(6))));
      else {
        reply(0, 0, forged.isLast ? 0 : 4, forged.bytes);
        if (forged.isLast) client.end();
        forged = undefined;
      }
    }
  } catch {
    client.destroy();
  }
};

export const relays: Record<string, { scheme: string; relay: Relay }> = {
  tcp: { scheme: "", relay: tcp },
  vxi11: { scheme: "vxi11://", relay: vxi11 },
};
