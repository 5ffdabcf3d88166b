// Where a part listens, and whether that needs TLS.
import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { isIPv6 } from "node:net";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { BrokerError, messageOf } from "../../protocols/errors.js";
import { inHome, readNamedFile } from "../stack/home.js";

export interface ExposureFlags {
  host: string;
  tlsCert?: string;
  tlsKey?: string;
  insecure?: boolean;
  allowHost?: string[];
}

export interface Tls {
  certFile: string;
  keyFile: string;
  cert: string;
  key: string;
}

export interface Exposure {
  host: string;
  tls: Tls | undefined;
  /** The name to print for others to use. */
  publicName: string;
  /** Whether a request that calls us by this name is meant for us. */
  answersTo(name: string): boolean;
}

export const labTlsFiles = (): { certFile: string; keyFile: string } => ({
  certFile: inHome("tls/server/cert.pem"),
  keyFile: inHome("tls/server/key.pem"),
});

export const labCaFile = (): string => inHome("tls/public/ca.pem");

export const isLoopback = (host: string): boolean =>
  /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);

export const isEveryAddress = (host: string): boolean => host === "0.0.0.0" || host === "::";

export const hostAndPort = (host: string, port: number): string =>
  `${isIPv6(host) ? `[${host}]` : host}:${port}`;

export function urlOf(
  protocol: "nats" | "http",
  { tls }: Exposure,
  name: string,
  port: number,
): string {
  const secure = protocol === "nats" ? "tls" : "https";
  return `${tls ? secure : protocol}://${hostAndPort(name, port)}`;
}

export function namesIn(certificate: string): string[] {
  const names = new X509Certificate(certificate).subjectAltName?.split(", ") ?? [];
  return names.flatMap((entry) => /^(?:DNS|IP Address):(.+)$/.exec(entry)?.[1] ?? []);
}

export function exposureOf(flags: ExposureFlags): Exposure {
  const { host, allowHost = [] } = flags;
  const tls = ownCertificate(flags) ?? labCertificate(flags);
  const own = isEveryAddress(host) ? hostname() : host;
  const certified = tls ? namesIn(tls.cert).filter((name) => !name.includes("*")) : [];
  const names = [...allowHost, ...(certified.includes(host) ? [host] : []), ...certified, own];
  const certificate = tls && new X509Certificate(tls.cert);
  return {
    host,
    tls,
    publicName: names[0] ?? own,
    answersTo: (name) =>
      isLoopback(name) ||
      names.some((known) => known.toLowerCase() === name) ||
      certificate?.checkHost(name) !== undefined,
  };
}

/** The user's own certificate, if they gave one. */
export function ownCertificate({ tlsCert, tlsKey }: Omit<ExposureFlags, "host">): Tls | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert !== undefined && tlsKey !== undefined)
    return readTls(resolve(tlsCert), resolve(tlsKey));
  throw new BrokerError("INVALID_ARGUMENT", "--tls-cert and --tls-key go together.", {
    remedy: "Give both.",
  });
}

function labCertificate({ host, insecure }: ExposureFlags): Tls | undefined {
  if (insecure || isLoopback(host)) return undefined;
  const { certFile, keyFile } = labTlsFiles();
  if (existsSync(certFile)) return readTls(certFile, keyFile);
  throw new BrokerError(
    "SETUP_FAILED",
    `Listening on ${host} needs TLS, or tokens travel in the clear.`,
    {
      remedy:
        "Run `scopebus init --name THIS-MACHINE` first, or give --tls-cert and --tls-key, or --insecure.",
    },
  );
}

export function readTls(certFile: string, keyFile: string): Tls {
  const cert = readNamedFile(certFile, "the TLS certificate");
  const key = readNamedFile(keyFile, "the TLS key");
  try {
    createSecureContext({ cert, key });
  } catch (cause) {
    throw new BrokerError(
      "SETUP_FAILED",
      `${certFile} and ${keyFile} cannot be used: ${messageOf(cause)}.`,
      {
        remedy: "Give a PEM certificate and its own unencrypted PEM key.",
        cause,
      },
    );
  }
  return { certFile, keyFile, cert, key };
}
