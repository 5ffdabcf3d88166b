// The lab's own certificate authority, and the one certificate that its servers show.
import {
  createPrivateKey,
  createPublicKey,
  KeyObject,
  webcrypto,
  X509Certificate,
} from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import { inHome, readNamedFile, writePrivate } from "./home.js";
import { labCaFile, labTlsFiles, namesIn } from "./tls.js";

const DAY_MS = 86_400_000;
const AUTHORITY_DAYS = 20 * 365;
/** The longest that Apple's systems accept. */
const SERVER_DAYS = 825;
const RENEW_DAYS = 60;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

const pemOf = (key: webcrypto.CryptoKey): string =>
  KeyObject.from(key).export({ type: "pkcs8", format: "pem" }).toString();

/** From a day ago, for lab PCs whose clocks are behind. */
const validFor = (days: number) => ({
  notBefore: new Date(Date.now() - DAY_MS),
  notAfter: new Date(Date.now() + (days - 1) * DAY_MS),
});

async function ensureAuthority(): Promise<{
  certificate: x509.X509Certificate;
  key: webcrypto.CryptoKey;
}> {
  const keyFile = inHome("tls/authority/key.pem");
  if (!existsSync(labCaFile())) {
    const keys = await newKeys();
    const certificate = await x509.X509CertificateGenerator.createSelfSigned({
      ...validFor(AUTHORITY_DAYS),
      name: `CN=scopebus lab authority ${webcrypto.randomUUID().slice(0, 8)}`,
      keys,
      signingAlgorithm: ALGORITHM,
      extensions: [
        new x509.BasicConstraintsExtension(true, 0, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
        await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    // What an earlier authority signed must not outlast it.
    rmSync(labTlsFiles().certFile, { force: true });
    writePrivate(keyFile, pemOf(keys.privateKey));
    writePrivate(labCaFile(), `${certificate.toString()}\n`);
  }
  const der = createPrivateKey(readNamedFile(keyFile, "the lab authority's key")).export({
    type: "pkcs8",
    format: "der",
  });
  return {
    certificate: new x509.X509Certificate(readNamedFile(labCaFile(), "the lab's CA certificate")),
    key: await webcrypto.subtle.importKey("pkcs8", der, ALGORITHM, false, ["sign"]),
  };
}

async function issue(names: string[]): Promise<void> {
  const authority = await ensureAuthority();
  const { certFile, keyFile } = labTlsFiles();
  // The key is kept, so that a renewal is one write, and cannot be left half done.
  if (!existsSync(keyFile)) writePrivate(keyFile, pemOf((await newKeys()).privateKey));
  const publicKey = createPublicKey(readNamedFile(keyFile, "the TLS key"));
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const certificate = await x509.X509CertificateGenerator.create({
    ...validFor(SERVER_DAYS),
    subject: "CN=scopebus",
    issuer: authority.certificate.subject,
    publicKey: publicKey.export({ type: "spki", format: "der" }),
    signingKey: authority.key,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.SubjectAlternativeNameExtension(
        names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value })),
      ),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      // A cluster's nodes are each other's clients.
      new x509.ExtendedKeyUsageExtension([serverAuth, clientAuth]),
      await x509.AuthorityKeyIdentifierExtension.create(authority.certificate.publicKey),
    ],
  });
  writePrivate(certFile, `${certificate.toString()}\n`);
}

/**
 * Issues the servers' certificate if there is none, it lacks one of `wanted`, or its end is near.
 * Names that it had are kept. Gives all its names, the first being the one to tell others.
 */
export async function ensureCertificate(wanted: string[], fallback: string): Promise<string[]> {
  const { certFile, keyFile } = labTlsFiles();
  const current =
    existsSync(certFile) && existsSync(labCaFile())
      ? readNamedFile(certFile, "the TLS certificate")
      : undefined;
  const had = current === undefined ? [] : namesIn(current);
  const asked = [...wanted, ...had];
  const names = [
    ...new Set([...(asked.length > 0 ? asked : [fallback]), "localhost", "127.0.0.1"]),
  ];
  const endsAtMs = current === undefined ? 0 : Date.parse(new X509Certificate(current).validTo);
  const isGood =
    existsSync(keyFile) &&
    wanted.every((name) => had.includes(name)) &&
    endsAtMs > Date.now() + RENEW_DAYS * DAY_MS;
  if (isGood) return had;
  await issue(names);
  return names;
}
