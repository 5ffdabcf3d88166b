// `scopebus doctor`: what is wrong, and how to mend it. It changes nothing.
import { X509Certificate } from "node:crypto";
import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { BrokerError, hasCode } from "../../protocols/errors.js";
import { formatBytes, MiB } from "../../protocols/limits.js";
import type { BenchSummary } from "../../protocols/operations/lease.js";
import { CURRENT_SERVER, isAtLeast } from "../../protocols/transport/server-version.js";
import type { Client } from "../client/index.js";
import { withClient, type EndpointFlags } from "./connect.js";
import { findEndpoint } from "../stack/endpoint.js";
import { inHome, scopebusHome } from "../stack/home.js";
import { describeUser } from "./lab/login.js";
import { findNatsServer, INSTALL_HINT } from "../stack/nats/locate.js";
import { labTlsFiles, readTls } from "../stack/tls.js";
import { versionAdvice } from "./version-advice.js";
import { checkKeys } from "../stack/keys.js";

interface Finding {
  level: "ok" | "warn" | "FAIL";
  text: string;
  remedy?: string;
}

/** What one check finds. */
type Findings = Finding | Finding[];

const ok = (text: string): Finding => ({ level: "ok", text });
const warn = (text: string, remedy: string): Finding => ({ level: "warn", text, remedy });
const fail = (text: string, remedy: string): Finding => ({ level: "FAIL", text, remedy });

const OLDEST_NODE = "20.19";
const LOW_DISK_BYTES = 512 * MiB;
const DAY_MS = 86_400_000;

/** Prints each finding, and says whether nothing failed. */
export async function doctor(flags: EndpointFlags & { config?: string }): Promise<boolean> {
  const checks = [
    node,
    natsServer,
    home,
    keys,
    certificate,
    () => benchConfig(flags.config),
    () => broker(flags),
  ];
  let isHealthy = true;
  for (const check of checks) {
    for (const { level, text, remedy } of await attempt(check)) {
      console.log(`${level.padEnd(6)}${text}${remedy ? `\n      ${remedy}` : ""}`);
      if (level === "FAIL") isHealthy = false;
    }
  }
  return isHealthy;
}

async function attempt(check: () => Findings | Promise<Findings>): Promise<Finding[]> {
  try {
    return [await check()].flat();
  } catch (thrown) {
    const { message, remedy } = BrokerError.from(thrown);
    return [fail(message, remedy)];
  }
}

function node(): Finding {
  const text = `Node.js is ${process.versions.node}.`;
  return isAtLeast(process.versions.node, OLDEST_NODE)
    ? ok(text)
    : fail(text, `Install ${OLDEST_NODE} or later.`);
}

async function natsServer(): Promise<Finding> {
  const found = await findNatsServer();
  if (!found) {
    const missing = `nats-server ${CURRENT_SERVER} or later is not installed`;
    return warn(`${missing}; \`scopebus up\` will try to obtain it.`, INSTALL_HINT);
  }
  const text = `nats-server is ${found.version}, at ${found.path}.`;
  const advice = "Its makers no longer mend it. Unset SCOPEBUS_NATS_SERVER to have a current one.";
  return isAtLeast(found.version, CURRENT_SERVER) ? ok(text) : warn(text, advice);
}

function home(): Finding[] {
  const folder = scopebusHome();
  if (!existsSync(folder)) return [ok(`Data will be kept in ${folder}.`)];
  const elsewhere = "Set SCOPEBUS_HOME to a folder that you may write to.";
  if (!statSync(folder).isDirectory()) return [fail(`${folder} is not a folder.`, elsewhere)];
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    return [fail(`${folder} cannot be written to.`, elsewhere)];
  }
  const { bavail, bsize } = statfsSync(folder);
  const text = `Data is kept in ${folder}, with ${formatBytes(bavail * bsize)} free.`;
  const exposed = ["keys", "tls", "store", "discovery.json", "login.json", "bench-login.json"]
    .map((name) => inHome(name))
    .filter(
      (path) =>
        process.platform !== "win32" &&
        ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) !== 0,
    );
  return [
    bavail * bsize < LOW_DISK_BYTES
      ? warn(text, "Make room: a full store refuses new events.")
      : ok(text),
    ...exposed.map((path) => fail(`Other users can read ${path}.`, `Run \`chmod go= ${path}\`.`)),
  ];
}

const keys = async (): Promise<Finding[]> =>
  (await checkKeys()) ? [ok("The lab's keys are whole.")] : [];

function certificate(): Finding[] {
  const { certFile, keyFile } = labTlsFiles();
  if (!existsSync(certFile)) return [];
  const { validTo } = new X509Certificate(readTls(certFile, keyFile).cert);
  const days = (Date.parse(validTo) - Date.now()) / DAY_MS;
  const text = `The TLS certificate ${days < 0 ? "ended" : "ends"} on ${validTo}.`;
  const renew = "Run `scopebus init` to renew it, then restart.";
  return [days < 0 ? fail(text, renew) : days < 30 ? warn(text, renew) : ok(text)];
}

async function benchConfig(file: string | undefined): Promise<Finding[]> {
  const { loadBenchConfig, probeAdapters } = await import("../../native-worker/index.js");
  const probed = await probeAdapters((await loadBenchConfig(file)).adapters);
  return [
    ...(file === undefined ? [] : [ok(`${file} is a valid bench configuration.`)]),
    ...probed.map(({ name, onDemand, fault }) =>
      fault
        ? (onDemand ? warn : fail)(fault.message, fault.remedy)
        : ok(`The adapter ${name} works.`),
    ),
  ];
}

async function broker(flags: EndpointFlags): Promise<Finding[]> {
  const endpoint = await findEndpoint(flags).catch((error: unknown) => {
    if (hasCode(error, "BROKER_UNAVAILABLE")) return error;
    throw error;
  });
  if (endpoint instanceof BrokerError) return [warn(endpoint.message, endpoint.remedy)];
  return withClient(flags, async (client) => {
    const me = await client.call("whoami", {});
    const text = `The broker at ${endpoint.url} knows you as ${describeUser(me)}.`;
    const advice = versionAdvice(me.broker);
    const { benches } = await client.call("bench_list", {});
    const ofBenches = await Promise.all(benches.map((one) => attempt(() => bench(client, one))));
    return [advice === undefined ? ok(text) : warn(text, advice), ...ofBenches.flat()];
  });
}

async function bench(client: Client, { name, online }: BenchSummary): Promise<Finding> {
  if (!online)
    return warn(`The bench ${name} is offline.`, "Run `scopebus worker` on its machine.");
  const abi = await client.call("system_abi_check", { bench: name, policy: "warn" });
  if (abi.compatKind !== "ok") {
    const finding = abi.compatKind === "warn" ? warn : fail;
    return finding(`The bench ${name}: ${abi.compatReason}`, abi.userHints.join(" "));
  }
  const preflight = await client.call("system_preflight_check", { bench: name });
  if (preflight.ok) return ok(`The bench ${name} is ready.`);
  return fail(`The bench ${name}: ${preflight.verdict}.`, preflight.userHints.join(" "));
}
