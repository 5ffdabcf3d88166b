import { win32 } from "../addon/native.js";

export interface Registration {
  /** 32- and 64-bit programs each see their own classes. */
  bits: 32 | 64;
  file: string;
}

const views = [64, 32] as const;

/** The DLL or program that serves a CLSID or ProgID, in each view of the registry that has one. */
export async function registrationsOf(
  name: string,
  kind: "InprocServer32" | "LocalServer32",
): Promise<Registration[]> {
  const found: Registration[] = [];
  for (const bits of views) {
    const read = (key: string): Promise<string | undefined> => win32("readClassKey", { key, bits });
    const clsid = name.startsWith("{") ? name : await read(`${name}\\CLSID`);
    const command = clsid && (await read(`CLSID\\${clsid}\\${kind}`));
    if (command) found.push({ bits, file: fileOfCommand(command) });
  }
  return found;
}

/** Installers write these with and without quotes and arguments, spaces in the path or not. */
export const fileOfCommand = (command: string): string =>
  /^\s*"([^"]*)"/.exec(command)?.[1] ?? /^.*?\.exe(?=\s|$)/i.exec(command)?.[0] ?? command;
