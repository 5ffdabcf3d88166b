import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Members } from "../host/automation.js";
import { SCRIPT_FOLDER, SPECIAL_FOLDERS } from "../host/drive.js";

/** The classes whose methods change what a user is left with. Files are read from the drive. */
const WITH_EFFECTS = new Set([
  "Host",
  "Graphic",
  "GraphicView",
  "FileVD",
  "WScript.Shell",
  "prompts",
]);

/** Any other method of those classes counts as an effect. What ReportOut prints is heard as text. */
const WITHOUT_EFFECT = /^((Ave)?ValueAt|CanContinue|Get\w+|CreateConfigure|ReportOut)$/;

/** `members`, with `hear` told of each call that has an effect. */
export function withCallsHeard(
  className: string,
  members: Members,
  hear: (method: string, args: unknown[]) => void,
): Members {
  if (!WITH_EFFECTS.has(className)) return members;
  const heard = Object.defineProperties({}, Object.getOwnPropertyDescriptors(members)) as Members;
  for (const [name, method] of Object.entries(members)) {
    if (typeof method !== "function" || WITHOUT_EFFECT.test(name)) continue;
    heard[name] = (...args: unknown[]): unknown => {
      const result: unknown = Reflect.apply(method, undefined, args);
      hear(name, args);
      return result;
    };
  }
  return heard;
}

/** The drive makes these at its first use, which may be only a read. */
const GIVEN_FOLDERS = new Set([SCRIPT_FOLDER.slice(0, -1), ...SPECIAL_FOLDERS]);

/** What the script has left on its drive, with each file's bytes as text that loses none. */
export function* leftOnDrive(folder: string, path = "C:"): Generator<[name: string, text: string]> {
  if (!existsSync(folder)) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const [real, inner] = [join(folder, entry.name), `${path}\\${entry.name}`];
    if (entry.isDirectory()) {
      if (!GIVEN_FOLDERS.has(inner)) yield [`the folder ${inner}`, "there"];
      yield* leftOnDrive(real, inner);
    } else {
      const bytes = readFileSync(real);
      const isWide = bytes[0] === 0xff && bytes[1] === 0xfe && bytes.length % 2 === 0;
      yield [`the file ${inner}`, bytes.toString(isWide ? "utf16le" : "latin1")];
    }
  }
}
