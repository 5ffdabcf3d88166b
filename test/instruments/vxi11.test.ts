import fc from "fast-check";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { ScpiClient } from "../../native-worker/instruments/scpi/client.js";
import { startSimulator } from "../../native-worker/instruments/simulator/index.js";
import { connectorFor } from "../../native-worker/instruments/transports/index.js";
import { rpcRecord, rpcRecords } from "../../native-worker/instruments/transports/rpc.js";
import { fuzzing, mutated } from "../rigs/fuzz.js";

async function identityAt(address: string, timeoutMs = 30_000) {
  const scpi = new ScpiClient(address, timeoutMs);
  return scpi.query("*IDN?").finally(() => scpi.close());
}

describe("addresses", () => {
  const ports = {};
  const simulators = [];
  beforeAll(async () => {
    for (const transport of ["tcp", "vxi11"] as const) {
      simulators.push(await startSimulator({ dialect: "rigol", transport, port: 0 }));
      ports[transport] = simulators.at(-1).address.split(":").at(-1);
    }
  });
  afterAll(() => Promise.all(simulators.map((simulator) => simulator.close())));
  const filled = (form: string) => form.replace(/\{(\w+)\}/, (_, transport) => ports[transport]);

  test.each([
    "vxi11://127.0.0.1:{vxi11}",
    "vxi11://127.0.0.1:{vxi11}/inst0",
    "TCPIP::127.0.0.1,{vxi11}::INSTR",
    "tcpip0::127.0.0.1,{vxi11}::inst0::instr",
    "TCPIP0::127.0.0.1::{tcp}::SOCKET",
  ])("%s reaches the simulator", async (form) => {
    expect(await identityAt(filled(form))).toContain("DS1104Z");
  });

  test.each([
    ["vxi11://127.0.0.1:{vxi11}/gpib0,7", "it has no device of that name"],
    ["vxi11://127.0.0.1:{tcp}", "it does not accept the connection"],
  ])("%s fails, because %s", async (form, message) => {
    await expect(identityAt(filled(form), form.includes("tcp") ? 100 : 30_000)).rejects.toThrow(
      message,
    );
  });

  test.each(["vxi11://scope.lab", "vxi11://[::1]", "TCPIP::scope.lab::INSTR", "TCPIP::scope.lab"])(
    "%s is taken",
    (address) => expect(connectorFor(address)).toBeDefined(),
  );

  test.each([
    "vxi11://",
    "vxi11://scope.lab:70000",
    "TCPIP::scope.lab::SOCKET",
    "TCPIP::scope.lab::5025::INSTR",
    "TCPIP::scope.lab::hislip0::INSTR",
    "USB0::0x1AB1::0x04CE::DS1::INSTR",
  ])("%s is refused", (address) => expect(connectorFor(address)).toBeUndefined());
});

test("an RPC message is the same however it is split into fragments and packets", async () => {
  const size = fc.integer({ min: 1, max: 20 });
  await fc.assert(
    fc.asyncProperty(
      fc.uint8Array({ maxLength: 60 }),
      size,
      size,
      async (data, fragment, packet) => {
        const body = rpcRecord(7, Buffer.from(data)).subarray(4);
        const parts = [];
        for (let at = 0; at < body.length; at += fragment) {
          const part = body.subarray(at, at + fragment);
          parts.push(Buffer.of(0, 0, 0, part.length), part);
        }
        const stream = Buffer.concat([...parts, Buffer.of(0x80, 0, 0, 0), rpcRecord(8)]);
        const packets = [];
        for (let at = 0; at < stream.length; at += packet)
          packets.push(stream.subarray(at, at + packet));
        const records = rpcRecords(Readable.from(packets), 1000);
        const [first, second] = [(await records.next()).value, (await records.next()).value];
        expect([first.uint(), first.opaque(), second.uint()]).toEqual([7, Buffer.from(data), 8]);
      },
    ),
    fuzzing(200),
  );
});

test("mangled replies give an answer or INSTRUMENT_ERROR, and never a crash or a hang", async () => {
  // No portmapper, then a link, a clear, a write and a read.
  const results = [[1], [0, 0, 1, 0, 1024], [0, 0], [0, 0, 6], [0, 0, 4, Buffer.from("A,B,1,1\n")]];
  const sound = Buffer.concat(results.map((items, at) => rpcRecord(at + 1, 1, 0, 0, 0, ...items)));
  let replies: Buffer = sound;
  const server = createServer((socket) =>
    socket
      .on("error", () => undefined)
      .resume()
      .end(replies),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `vxi11://127.0.0.1:${(server.address() as AddressInfo).port}`;
  try {
    expect(await identityAt(address)).toBe("A,B,1,1");
    // The first reply is left whole, or it could name some other program's port as the core channel's.
    const first = rpcRecord(1, 1, 0, 0, 0, 1);
    await fc.assert(
      fc.asyncProperty(mutated([sound.subarray(first.length)]), async (bytes) => {
        replies = Buffer.concat([first, bytes]);
        await identityAt(address).catch((error) => expect(error.code).toBe("INSTRUMENT_ERROR"));
      }),
      fuzzing(600),
    );
  } finally {
    server.close();
  }
});
