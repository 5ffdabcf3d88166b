// What `scopebus com` does.
import { BrokerError, messageOf, unsupported } from "../../../protocols/errors.js";
import { within } from "../../../protocols/runtime/async.js";
import { Apartment, type Description, type InterfaceInfo } from "../../addon/apartment.js";
import { registrationsOf } from "../../windows/registry.js";
import { signatureOf } from "./draft.js";
import { loadProfile, requireComplete } from "./load-profile.js";
import { capabilitiesOf } from "./profile.js";

export { draftProfile } from "./draft.js";

export interface Probed extends Description {
  clsid: string;
  /** The program that serves it, if it is not a DLL. */
  program?: string;
}

const PROBE_MS = 60_000;

/** Makes one object of the class, which may start its program, and calls none of its members. */
export async function probe(name: string): Promise<Probed> {
  if (process.platform !== "win32") {
    throw unsupported("COM", "Run this on the Windows machine that has the program.");
  }
  // PowerShell takes braces for its own, so let a CLSID come without.
  const className = /^[0-9a-f-]{36}$/i.test(name) ? `{${name}}` : name;
  const apartment = new Apartment();
  try {
    const late = (): Error => new Error(`no answer in ${PROBE_MS / 1000} s`);
    return await within(PROBE_MS, describe(apartment, className), late);
  } catch (cause) {
    throw new BrokerError("ENGINE_FAILED", `The class cannot be probed: ${messageOf(cause)}`, {
      remedy:
        "Check the name. A program often registers its classes when first run as an administrator.",
      cause,
    });
  } finally {
    apartment.close();
  }
}

async function describe(apartment: Apartment, name: string): Promise<Probed> {
  const object = await apartment.create(name, { preferRunning: true });
  const program = (await registrationsOf(name, "LocalServer32"))[0]?.file;
  const description = await object.describe(program);
  // Waiting for this lets a program that was started for us hear that it may go.
  object.release();
  await apartment.objectCount();
  return { clsid: object.clsid ?? name, program, ...description };
}

export function formatProbe({ clsid, program, incoming, sources }: Probed): string {
  const section = (title: string, { name, iid, members }: InterfaceInfo): string[] => [
    "",
    `${title}: ${name ?? "no type information"} ${iid}`,
    ...members.map((member) => `${String(member.dispid).padStart(12)}  ${signatureOf(member)}`),
  ];
  return [
    `Class ${clsid}${program ? `, served by ${program}` : ""}`,
    ...(incoming ? section("Members", incoming) : ["", "Members: no type information"]),
    ...sources.flatMap((source, at) => section(at === 0 ? "Events" : "More events", source)),
    ...(sources.length === 0 ? ["", "Events: none"] : []),
  ].join("\n");
}

/** Throws what a launch with this profile would. Needs no Windows. */
export async function checkProfile(nameOrPath: string): Promise<string> {
  const profile = await loadProfile(nameOrPath);
  requireComplete(profile);
  const capabilities = capabilitiesOf(profile).join(", ") || "none";
  return `The profile ${profile.name} is complete. Its capabilities: ${capabilities}.`;
}
