// `scopebus init`: keys, certificates and nats-server's configuration. It can be run again.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { BrokerError } from "../../protocols/errors.js";
import { inHome, readJson, writeJson, writePrivate } from "./home.js";
import { labConfigFile, serverConfig, type Cluster } from "./nats/config.js";
import type { Tls } from "../http/exposure.js";
import { labCaFile, labTlsFiles, ownCertificate, namesIn } from "./tls.js";
import { DEFAULT_PORTS } from "../http/ports.js";
import { ensureKeys, readTrust, writeReplicas } from "./keys.js";
import { ensureCertificate } from "./certificates.js";

export interface InitFlags {
  name?: string[];
  host: string;
  port?: number;
  monitorPort?: number;
  cluster?: string[];
  tlsCert?: string;
  tlsKey?: string;
  ca?: string;
}

const storedCluster = z.object({ nodes: z.array(z.string()), password: z.string() });
const clusterFile = (): string => inHome("keys/nats/cluster.json");

export interface LabSetup {
  /** False if the home had its keys already. */
  isNew: boolean;
  /** The names in the certificate. */
  names: string[];
  port: number;
  /** The user's own certificate, if they gave one. */
  own: Tls | undefined;
  configFile: string;
}

export async function setUpLab(flags: InitFlags): Promise<LabSetup> {
  const wanted = [...(flags.name ?? []), ...(flags.cluster ?? [])].map(checkName);
  const own = ownCertificate(flags);
  if (flags.cluster) checkCluster(flags.cluster);

  const isNew = await ensureKeys();
  const names = own ? namesIn(own.cert) : await ensureCertificate(wanted, hostname().toLowerCase());
  const { host, port = DEFAULT_PORTS.nats, monitorPort } = flags;
  const cluster = clusterOf(flags);
  const tls: Pick<Tls, "certFile" | "keyFile"> = own ?? labTlsFiles();
  const settings = {
    trust: readTrust(),
    folder: inHome("store"),
    host,
    port,
    tls,
    monitorPort,
    cluster,
  };
  const configFile = writePrivate(labConfigFile(), serverConfig(settings));
  return { isNew, names, port, own, configFile };
}

function checkName(name: string): string {
  if (isIP(name) || /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/i.test(name)) return name.toLowerCase();
  throw new BrokerError(
    "INVALID_ARGUMENT",
    `${JSON.stringify(name)} is not a host's name or address.`,
    {
      remedy: "Give it without scheme or port, such as lab.example or 192.0.2.10.",
    },
  );
}

function checkCluster(nodes: string[]): void {
  if (new Set(nodes).size < 3) {
    throw new BrokerError("INVALID_ARGUMENT", "A cluster needs three nodes or more.", {
      remedy: "Name each, such as --cluster nats-1,nats-2,nats-3.",
    });
  }
  // A cluster's node deletes the streams that the cluster did not make.
  if (existsSync(inHome("store/jetstream")) && !existsSync(clusterFile())) {
    throw new BrokerError(
      "SETUP_FAILED",
      `${inHome("store")} holds a single server's store, which a cluster would discard.`,
      {
        remedy:
          "Back it up and move it away. Once the cluster runs, fill it with `scopebus restore --url`.",
      },
    );
  }
}

/** A cluster stays one: its streams cannot be served by a lone node. */
function clusterOf({ cluster: nodes, ca }: InitFlags): Cluster | undefined {
  const file = clusterFile();
  let cluster = readJson(file, storedCluster, "Delete it, and give --cluster again.");
  if (nodes) {
    cluster = { nodes, password: cluster?.password ?? randomBytes(24).toString("hex") };
    writeJson(file, cluster);
  }
  if (cluster) writeReplicas(3);
  return cluster && { ...cluster, caFile: ca === undefined ? labCaFile() : resolve(ca) };
}
