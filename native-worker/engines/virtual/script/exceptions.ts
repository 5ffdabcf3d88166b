import { limits } from "../../../../protocols/limits.js";
import { clip } from "../../../../protocols/text.js";
import { preview } from "./preview.js";
import { className, inheritedText, isObject } from "./reflect.js";

export interface Thrown {
  name: string;
  message: string;
  stack?: string;
}

const MESSAGE_CHARS = 1000;

/** Anything can be thrown. The stack, if there is one, keeps only the script's own frames. */
export function describeThrown(thrown: unknown, scriptName: string): Thrown {
  const text = (key: string) => (isObject(thrown) ? inheritedText(thrown, key) : undefined);
  const kind = isObject(thrown) ? className(thrown) : typeof thrown;
  const name = clip(text("name") ?? kind, limits.previewChars);
  const message = clip(
    text("message") ?? (typeof thrown === "string" ? thrown : preview(thrown)),
    MESSAGE_CHARS,
  );
  const frames = text("stack")
    ?.split("\n")
    .filter((line) => /^ +at /.test(line) && line.includes(`${scriptName}:`))
    .slice(0, 10)
    .map((line) => clip(line, MESSAGE_CHARS));
  const stack = frames?.length ? [`${name}: ${message}`, ...frames].join("\n") : undefined;
  return { name, message, stack };
}
