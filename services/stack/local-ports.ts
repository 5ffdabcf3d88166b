import { z } from "zod";
import { inHome, readJson, writeJson } from "./home.js";
import { DEFAULT_PORTS, type Ports } from "../http/ports.js";

const TRIES = 20;

const remembered = z.object({ nats: z.int(), http: z.int(), dap: z.int() });

/** The ports to try for one protocol of a local stack, given `--port`. The last resort, 0, is any. */
export function portsToTry(protocol: keyof Ports, first: number | undefined): number[] {
  if (first === undefined) {
    return [...Array.from({ length: TRIES }, (_, more) => DEFAULT_PORTS[protocol] + more), 0];
  }
  if (first > 0) return [first + DEFAULT_PORTS[protocol] - DEFAULT_PORTS.nats];
  // The last run's, if it is free, so that clients and benches reconnect after a restart.
  const last = readJson(inHome("ports.json"), remembered, "Delete it.")?.[protocol];
  return last === undefined ? [0] : [last, 0];
}

export function rememberFreePorts(ports: Ports): void {
  writeJson(inHome("ports.json"), ports);
}
