// `scopebus serve`: one service as its own process.
import { existsSync } from "node:fs";
import { BrokerError } from "../../protocols/errors.js";
import type { GatewayOptions, HttpService } from "../http/gateway.js";
import { startAudit } from "./audit-service.js";
import { checkNotHalfRestored } from "./backup/restore-mark.js";
import { givenEndpoint } from "./endpoint.js";
import { inHome, readDiscovery, readNamedFile } from "./home.js";
import { loginService } from "./login-service.js";
import { createLogger } from "./logging.js";
import { checkConfigSyncs } from "./nats/config.js";
import { type Exposure } from "../http/exposure.js";
import { exposureOf, labCaFile, type ExposureFlags } from "./tls.js";
import { startHttp } from "../http/server.js";
import { DEFAULT_PORTS } from "../http/ports.js";
import { startTcp } from "../http/tcp.js";
import { startHomeBroker, type BrokerFlags } from "./broker-service.js";
import { dapGateway, httpGateways } from "./gateways.js";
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
  gateway: GatewayOptions;
}

interface Served {
  http?: HttpService;
  dapPort?: number;
  /** By default, it is ready once it has started. */
  isReady?: () => boolean;
}

/** Each part, with the default port of its HTTP server. */
const parts: Record<string, { httpPort: number; start(host: ServiceContext): Promise<Served> }> = {
  broker: { httpPort: DEFAULT_PORTS.http, start: serveBroker },
  mcp: { httpPort: 7423, start: (host) => serveHttp("mcp", host) },
  console: { httpPort: 7424, start: (host) => serveHttp("console", host) },
  dap: { httpPort: 7425, start: serveDap },
  audit: { httpPort: 7426, start: serveAudit },
};

export async function serve(name: string, flags: ServeFlags): Promise<void> {
  const part = parts[name];
  if (!part) throw notServed(name);
  checkNotHalfRestored();
  const logger = createLogger(name, flags.logLevel ?? "info");
  const exposure = exposureOf(flags);
  const gateway = { ...findServer(flags), roots: checkRoots(flags.root ?? []), logger };

  await Lifetime.run(logger, async (life) => {
    // Health is served first: a part that waits for nats-server is alive, but not ready.
    const services: HttpService[] = [];
    let isReady = (): boolean => false;
    const ports = [(name === "dap" ? flags.healthPort : flags.port) ?? part.httpPort];
    const http = life.keep(
      await startHttp({ exposure, ports, services, logger, isReady: () => isReady() }),
    );

    const served = await part.start({ life, flags, exposure, gateway });
    if (served.http) services.push(served.http);
    isReady = served.isReady ?? (() => true);
    logger.info({ natsUrl: gateway.url, httpPort: http.port, dapPort: served.dapPort }, "ready");
  });
}

const notServed = (name: string): BrokerError =>
  new BrokerError("INVALID_ARGUMENT", `There is no service named ${name}.`, {
    remedy: `Give one of: ${Object.keys(parts).join(", ")}.`,
  });

/** As given; else this home's stack; else where `scopebus init` has nats-server listen. */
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

async function serveBroker({ life, flags, gateway }: ServiceContext): Promise<Served> {
  checkConfigSyncs();
  const store = {
    replicas: flags.replicas ?? readReplicas(),
    // The store's folder is there if nats-server runs on this home too.
    ...(existsSync(inHome("store")) && { storeFolder: inHome("store") }),
  };
  const access = await startHomeBroker(life, { ...gateway, ...store }, flags);
  return {
    http: loginService({ ...gateway, logins: access.logins, publicUrl: flags.publicUrl }),
    isReady: () => access.isLinked,
  };
}

async function serveAudit({ life, gateway }: ServiceContext): Promise<Served> {
  const audit = life.keep(await startAudit(gateway));
  return { isReady: () => audit.isReady };
}

async function serveHttp(name: string, { gateway }: ServiceContext): Promise<Served> {
  const found = httpGateways[name];
  if (!found) throw notServed(name);
  return { http: await found.open(gateway) };
}

async function serveDap({ life, flags, exposure, gateway }: ServiceContext): Promise<Served> {
  const editors = life.keep(dapGateway(gateway));
  const ports = [flags.port ?? DEFAULT_PORTS.dap];
  const { port } = life.keep(await startTcp(exposure, ports, (socket) => editors.accept(socket)));
  return { dapPort: port };
}
