// `scopebus serve`: one service as its own process.
import { existsSync } from "node:fs";
import type { GatewayOptions } from "../http/gateway.js";
import { checkNotHalfRestored } from "./backup/restore-mark.js";
import { givenEndpoint } from "./endpoint.js";
import { inHome, readDiscovery, readNamedFile } from "./home.js";
import { createLogger } from "./logging.js";
import { checkConfigSyncs } from "./nats/config.js";
import { type Exposure } from "../http/exposure.js";
import { exposureOf, labCaFile, type ExposureFlags } from "./tls.js";
import { startHttp, type HttpServer } from "../http/server.js";
import { DEFAULT_PORTS } from "../http/ports.js";
import { startAudit, startHomeBroker, type BrokerFlags } from "./home-services.js";
import { listenForEditors, mountConsole, mountLogin, mountMcp } from "./gateways.js";
import { readReplicas } from "./keys.js";
import { Lifetime } from "./lifetime.js";
import { checkRoots } from "./roots.js";

export interface ServeFlags extends ExposureFlags, BrokerFlags {
  url?: string;
  ca?: string;
  port?: number;
  healthPort?: number;
  root?: string[];
  publicUrl?: string;
  replicas?: number;
  logLevel?: string;
}

interface ServiceContext {
  life: Lifetime;
  flags: ServeFlags;
  exposure: Exposure;
  http: HttpServer;
  gateway: GatewayOptions;
}

interface Served {
  dapPort?: number;
  /** By default, a service is ready once it has started. */
  isReady?: () => boolean;
}

interface Service {
  /** The default port of its HTTP server. */
  httpPort: number;
  mount?(http: HttpServer, gateway: GatewayOptions): void;
  start?(context: ServiceContext): Promise<Served>;
}

const services = {
  broker: { httpPort: DEFAULT_PORTS.http, start: serveBroker },
  mcp: { httpPort: 7423, mount: mountMcp },
  console: { httpPort: 7424, mount: mountConsole },
  dap: { httpPort: 7425, start: serveDap },
  audit: { httpPort: 7426, start: serveAudit },
} satisfies Record<string, Service>;

export type ServiceName = keyof typeof services;

export async function serve(name: ServiceName, flags: ServeFlags): Promise<void> {
  const service: Service = services[name];
  checkNotHalfRestored();
  const logger = createLogger(name, flags.logLevel ?? "info");
  const exposure = exposureOf(flags);
  const gateway = { ...findServer(flags), roots: checkRoots(flags.root ?? []), logger };

  await Lifetime.run(logger, async (life) => {
    // Health is served first: a service that waits for nats-server is alive, but not ready.
    const ports = [(name === "dap" ? flags.healthPort : flags.port) ?? service.httpPort];
    const http = life.keep(await startHttp(exposure, ports, logger));

    service.mount?.(http, gateway);
    const served = (await service.start?.({ life, flags, exposure, http, gateway })) ?? {};
    http.isReady = served.isReady ?? (() => true);
    logger.info({ natsUrl: gateway.url, httpPort: http.port, dapPort: served.dapPort }, "ready");
  });
}

/** nats-server's address: the one given, else this home's stack's, else the one that `init` sets up. */
export function findServer(
  flags: Pick<ServeFlags, "url" | "ca">,
): Pick<GatewayOptions, "url" | "ca"> {
  const given = givenEndpoint(flags);
  const url = given.url ?? readDiscovery()?.natsUrl ?? `tls://localhost:${DEFAULT_PORTS.nats}`;
  const usesLabCa = url.startsWith("tls:") && existsSync(labCaFile());
  return {
    url,
    ca:
      given.ca ?? (usesLabCa ? readNamedFile(labCaFile(), "the lab's CA certificate") : undefined),
  };
}

async function serveBroker({ life, flags, http, gateway }: ServiceContext): Promise<Served> {
  checkConfigSyncs();
  const store = {
    replicas: flags.replicas ?? readReplicas(),
    // The store's folder is there if nats-server runs on this home too.
    ...(existsSync(inHome("store")) && { storeFolder: inHome("store") }),
  };
  const access = await startHomeBroker(life, { ...gateway, ...store }, flags);
  mountLogin(http, { ...gateway, logins: access.logins, publicUrl: flags.publicUrl });
  return { isReady: () => access.isLinked };
}

async function serveAudit({ life, gateway }: ServiceContext): Promise<Served> {
  const audit = life.keep(await startAudit(gateway));
  return { isReady: () => audit.isReady };
}

async function serveDap({ life, flags, exposure, gateway }: ServiceContext): Promise<Served> {
  const ports = [flags.port ?? DEFAULT_PORTS.dap];
  return { dapPort: await listenForEditors(life, exposure, ports, gateway) };
}
