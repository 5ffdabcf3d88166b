import { existsSync, readFileSync } from "node:fs";
import { BrokerError } from "../../../protocols/errors.js";
import { limits } from "../../../protocols/limits.js";
import type { Trust } from "../../broker/index.js";
import { inHome } from "../home.js";

export interface ServerSettings {
  trust: Trust;
  host: string;
  /** -1 lets the server take a free one. */
  port: number;
  /** Where the streams and the accounts' latest revocations are kept. */
  folder: string;
  /** Only for a restore, which syncs the whole store at its end: a sync for each event is slow. */
  isFilling?: boolean;
  tls?: { certFile: string; keyFile: string } | undefined;
  /** Where a container's health check can ask, on loopback. */
  monitorPort?: number | undefined;
  cluster?: Cluster | undefined;
}

/** Every node has the same file, and is told its own name with `nats-server -n NAME`. */
export interface Cluster {
  nodes: string[];
  password: string;
  /** The authority that signed every node's certificate. */
  caFile: string;
}

const ROUTE_PORT = 6222;

/**
 * A silent connection is dropped within `missed + 2` intervals. A cluster allows 6 s, so that a
 * lost broker's benches are served again within 10; one server can bear longer with a slow link.
 */
const PINGS = { cluster: { intervalS: 1, missed: 4 }, alone: { intervalS: 2, missed: 3 } };

const quote = (text: string): string => JSON.stringify(text);

/** The one that `scopebus init` writes, for a server that runs apart. */
export const labConfigFile = (): string => inHome("keys/nats/nats.conf");

/** A file that was written for nats-server 2.9 would keep a later server from syncing too. */
export function checkConfigSyncs(): void {
  const file = labConfigFile();
  if (!existsSync(file) || /^[^#\n]*sync(_interval)?\W+always/m.test(readFileSync(file, "utf8")))
    return;
  throw new BrokerError("SETUP_FAILED", `${file} does not have nats-server sync every write.`, {
    remedy: "Run `scopebus init` again with the same flags, and restart nats-server.",
  });
}

/** The text of nats-server's configuration file. */
export function serverConfig(settings: ServerSettings): string {
  const { trust, host, port, folder, tls, monitorPort, cluster } = settings;
  const accounts = Object.entries(trust.accounts).map(([key, jwt]) => `  ${key}: ${quote(jwt)}`);
  const ping = cluster ? PINGS.cluster : PINGS.alone;
  const lines = [
    `host: ${quote(host)}`,
    `port: ${port}`,
    `max_payload: ${limits.messageBytes}`,
    "# One broker knows that another has frozen by the server's dropping it.",
    `ping_interval: "${ping.intervalS}s"`,
    `ping_max: ${ping.missed}`,
    "# The default of 2 s turns away a busy client, or one on a slow link.",
    "authorization { timeout: 10 }",
    "jetstream {",
    `  store_dir: ${quote(folder)}`,
    "  # The default is 3/4 of what is free at the start, which a grown store is already over.",
    "  max_file_store: 1000TB",
    !settings.isFilling && "  sync_interval: always",
    "}",
    tls && `tls { ${certificateOf(tls)} }`,
    monitorPort && `http: "127.0.0.1:${monitorPort}"`,
    cluster && clusterBlock(cluster, settings),
    `operator: ${quote(trust.operator)}`,
    `system_account: ${trust.systemAccount}`,
    "# A node that missed a revocation honours the token until the next interval.",
    `resolver { type: full, dir: ${quote(`${folder}/accounts`)}, interval: "2s" }`,
    "resolver_preload {",
    ...accounts,
    "}",
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}

const certificateOf = ({ certFile, keyFile }: NonNullable<ServerSettings["tls"]>): string =>
  `cert_file: ${quote(certFile)}, key_file: ${quote(keyFile)}, timeout: 5`;

/** Gateways hold the same certificate as the nodes, so a route needs the password too. */
function clusterBlock({ nodes, password, caFile }: Cluster, { host, tls }: ServerSettings): string {
  const routes = nodes.map((node) => quote(`nats-route://route:${password}@${node}:${ROUTE_PORT}`));
  const lines = [
    "name: scopebus",
    `host: ${quote(host)}`,
    `port: ${ROUTE_PORT}`,
    // The addresses by which nodes know each other are seldom those by which clients reach them.
    "no_advertise: true",
    `authorization { user: route, password: ${quote(password)} }`,
    tls && `tls { ${certificateOf(tls)}, ca_file: ${quote(caFile)} }`,
    `routes: [${routes.join(", ")}]`,
  ];
  return `cluster {\n  ${lines.filter(Boolean).join("\n  ")}\n}`;
}
