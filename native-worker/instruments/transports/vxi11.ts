import { addressIn, HOST, type TransportKind } from "./transport.js";
import { Vxi11Link } from "./vxi11-link.js";
import { PORTMAPPER } from "./vxi11-numbers.js";

/** VISA writes a HiSLIP address in the same way, with a device such as hislip0. */
const DEVICE = String.raw`(?<device>(?!hislip|instr$|socket$)[a-z][\w,]{0,63})`;
const spellings = [
  String.raw`vxi11://${HOST}(?::(?<port>\d+))?(?:/${DEVICE}?)?`,
  String.raw`TCPIP\d*::${HOST}(?:,(?<port>\d+))?(?:::${DEVICE})?(?:::INSTR)?`,
];

export const vxi11: TransportKind = {
  name: "vxi11",
  addressForm: "vxi11://host or TCPIP::host::INSTR",
  connectorFor(address) {
    const found = addressIn(address, spellings, PORTMAPPER.port);
    return found && ((timeoutMs) => new Vxi11Link({ device: "inst0", ...found }, timeoutMs));
  },
};
