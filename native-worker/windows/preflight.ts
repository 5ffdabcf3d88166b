import { existsSync } from "node:fs";
import { win32 as path } from "node:path";
import type { Preflight } from "../../protocols/operations/bench.js";
import { registrationsOf, type Registration } from "./registry.js";

/** A class of pdm.dll, Microsoft's Process Debug Manager, which debugging JScript needs. */
const scriptDebuggerClass = "{0BFCC060-8C1D-11D0-ACCD-00AA0060275C}";

const downloadUrl = "https://visualstudio.microsoft.com/downloads/";
const installers = "Remote Tools or Build Tools for Visual Studio";

/** `hostClass` is the oscilloscope's debugging class. */
export async function preflight(hostClass: string): Promise<Preflight> {
  const hosts = await registrationsOf(hostClass, "LocalServer32");
  const debuggers = await registrationsOf(scriptDebuggerClass, "InprocServer32");
  // A program can load only a DLL of its own width.
  const usable = debuggers.filter(
    ({ bits }) => hosts.length === 0 || hosts.some((host) => host.bits === bits),
  );
  const onDisk = usable.filter(isOnDisk);

  const checks = [
    check("script-debugger-registered", usable, whyNotRegistered(debuggers)),
    check("script-debugger-file", onDisk, `not on disk: ${listed(usable) || "pdm.dll"}`),
    check("oscilloscope-registered", hosts, `${hostClass} is in neither view of the registry`),
  ];
  const verdict =
    usable.length === 0
      ? "script-debugger-not-registered"
      : onDisk.length === 0
        ? "script-debugger-file-missing"
        : "ok";
  return {
    ok: verdict === "ok",
    verdict,
    checks,
    userHints: [...hints[verdict], ...(hosts.length === 0 ? [noHostHint] : [])],
    ...(verdict !== "ok" && { downloadUrl }),
    oscilloscope: { comRegistered: hosts.length > 0 },
  };
}

const hints: Record<Preflight["verdict"], string[]> = {
  ok: [],
  "script-debugger-not-registered": [
    `Install ${installers}, which brings the script debugger (pdm.dll), then restart the oscilloscope program.`,
  ],
  "script-debugger-file-missing": [
    `The script debugger (pdm.dll) is registered, but its file is gone. Repair or reinstall ${installers}.`,
  ],
};

const noHostHint =
  "Install the oscilloscope program to use it on this bench. The virtual engine needs neither it nor the script debugger.";

const listed = (found: Registration[]): string =>
  found.map(({ bits, file }) => `${file} (${bits}-bit)`).join(", ");

const check = (name: string, found: Registration[], lack: string): Preflight["checks"][number] => ({
  name,
  ok: found.length > 0,
  detail: listed(found) || lack,
});

const whyNotRegistered = (debuggers: Registration[]): string =>
  debuggers.length === 0
    ? `${scriptDebuggerClass} is in neither view of the registry`
    : `only ${listed(debuggers)}, which the oscilloscope program cannot load`;

/** To a 32-bit program, System32 means SysWOW64. A bare name is looked for there too. */
function isOnDisk({ bits, file }: Registration): boolean {
  const place = path.resolve(process.env.SystemRoot ?? "C:\\Windows", "System32", file);
  const redirected = bits === 32 && process.arch !== "ia32";
  return existsSync(redirected ? place.replace(/\\system32\\/i, "\\SysWOW64\\") : place);
}
