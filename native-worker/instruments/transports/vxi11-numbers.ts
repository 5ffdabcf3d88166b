// The numbers of the portmapper (RFC 1833), and of VXI-11's core channel.

export const PORTMAPPER = { program: 100_000, version: 2, port: 111, getPort: 3, overTcp: 6 };

export const CORE = { program: 0x0607af, version: 1 };
export const procedures = { createLink: 10, write: 11, read: 12, clear: 15, destroyLink: 23 };

export const flags = { end: 0x08, termChar: 0x80 };
/** Why a read came back. */
export const reasons = { count: 1, termChar: 2, end: 4 };

export const deviceErrors = {
  none: 0,
  notAccessible: 3,
  outOfResources: 9,
  locked: 11,
  timeout: 15,
};
