// Whether a service needs TLS where it listens, and with which certificate.
import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { BrokerError, messageOf } from "../../protocols/errors.js";
import { isEveryAddress, isLoopback, type Exposure, type Tls } from "../http/exposure.js";
import { inHome, readNamedFile } from "./home.js";

export interface ExposureFlags {
  host: string;
  tlsCert?: string;
  tlsKey?: string;
  insecure?: boolean;
  allowHost?: string[];
}

export const labTlsFiles = (): { certFile: string; keyFile: string } => ({
  certFile: inHome("tls/server/cert.pem"),
  keyFile: inHome("tls/server/key.pem"),
});

export const labCaFile = (): string => inHome("tls/public/ca.pem");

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
