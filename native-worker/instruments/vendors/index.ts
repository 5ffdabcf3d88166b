import type { SimulatorDialect } from "../simulator/commands.js";
import type { Dialect } from "./driver.js";

/** The worker and the command line read this list as they start, so its code loads only on use. */
interface Vendor {
  /** The port of the maker's own socket server. */
  port: number;
  loadDriver(): Promise<{ dialect: Dialect }>;
  loadSimulator(): Promise<{ simulator: SimulatorDialect }>;
}

/** By the name of the dialect, as the bench's configuration and `simulate-scope` take it. */
export const vendors = {
  rigol: {
    port: 5555,
    loadDriver: () => import("./rigol/driver.js"),
    loadSimulator: () => import("./rigol/simulator.js"),
  },
  siglent: {
    port: 5025,
    loadDriver: () => import("./siglent/driver.js"),
    loadSimulator: () => import("./siglent/simulator.js"),
  },
  "siglent-legacy": {
    port: 5025,
    loadDriver: () => import("./siglent-legacy/driver.js"),
    loadSimulator: () => import("./siglent-legacy/simulator.js"),
  },
  keysight: {
    port: 5025,
    loadDriver: () => import("./keysight/driver.js"),
    loadSimulator: () => import("./keysight/simulator.js"),
  },
  tektronix: {
    port: 4000,
    loadDriver: () => import("./tektronix/driver.js"),
    loadSimulator: () => import("./tektronix/simulator.js"),
  },
} satisfies Record<string, Vendor>;

export type DialectName = keyof typeof vendors;
export const dialectNames = Object.keys(vendors) as [DialectName, ...DialectName[]];
