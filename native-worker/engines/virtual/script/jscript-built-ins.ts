// A script that passes here must not fail on the bench for want of a built-in.
import type { Realm } from "./realm.js";

const errors = "Error EvalError RangeError ReferenceError SyntaxError TypeError URIError";
const dateParts = "FullYear Month Date Hours Minutes Seconds Milliseconds".split(" ");

/** All that JScript 5.8 has, beside the members of every object and function. */
const kept: Record<string, string> = {
  Object: "",
  "Object.prototype": "hasOwnProperty isPrototypeOf propertyIsEnumerable",
  "Function.prototype": "apply call arguments caller",
  Array: "",
  "Array.prototype": "concat join pop push reverse shift slice sort splice unshift",
  String: "fromCharCode",
  "String.prototype": `anchor big blink bold charAt charCodeAt concat fixed fontcolor fontsize indexOf
    italics lastIndexOf link localeCompare match replace search slice small split strike sub substr
    substring sup toLocaleLowerCase toLocaleUpperCase toLowerCase toUpperCase`,
  Number: "MAX_VALUE MIN_VALUE NaN NEGATIVE_INFINITY POSITIVE_INFINITY",
  "Number.prototype": "toExponential toFixed toPrecision",
  Math: `E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2 abs acos asin atan atan2 ceil cos exp floor log max
    min pow random round sin sqrt tan`,
  Date: "parse UTC",
  "Date.prototype": `${dateParts.map((p) => `get${p} getUTC${p} set${p} setUTC${p}`).join(" ")}
    getDay getUTCDay getTime setTime getTimezoneOffset getYear setYear toDateString toGMTString
    toLocaleDateString toLocaleTimeString toTimeString toUTCString`,
  Error: "stackTraceLimit",
  "": `${errors} Array Boolean Date Function Infinity Math NaN Number Object RegExp String decodeURI
    decodeURIComponent encodeURI encodeURIComponent escape eval isFinite isNaN parseFloat parseInt
    undefined unescape`,
};
const everywhere = "constructor length name prototype toLocaleString toString valueOf";

export function keepToJScript(realm: Realm): void {
  const { global } = realm;
  for (const [path, names] of Object.entries(kept)) {
    const owner = (path.match(/\w+/g) ?? []).reduce<object>(
      (object, name) => Reflect.get(object, name) as object,
      global,
    );
    const allowed = new Set(`${everywhere} ${names}`.split(/\s+/));
    for (const name of Object.getOwnPropertyNames(owner)) {
      if (!allowed.has(name)) Reflect.deleteProperty(owner, name);
    }
  }
  giveErrorsNumbers(realm);
  keepOctalParseInt(realm);
  realm.add({
    ScriptEngine: () => "JScript",
    ScriptEngineMajorVersion: () => 5,
    ScriptEngineMinorVersion: () => 8,
    CollectGarbage: () => undefined,
  });
}

/** JScript's errors have a `description`, and can be made as `new Error(number, description)`. */
function giveErrorsNumbers(realm: Realm): void {
  const { global } = realm;
  const RealError = global.Error;
  Object.defineProperty(RealError.prototype, "description", {
    configurable: true,
    get: realm.gate(function (this: Error) {
      return this.message;
    }),
    set: realm.gate(function (this: Error, value: unknown) {
      Object.defineProperty(this, "description", { value, writable: true, enumerable: true });
    }),
  });
  const make = ([first, second]: unknown[]): Error =>
    typeof first === "number"
      ? Object.assign(new RealError(second as string), { number: first })
      : new RealError(first as string);
  global.Error = RealError.prototype.constructor = realm.proxy(RealError, {
    apply: (_target, _this, args: unknown[]) => make(args),
    construct: (_target, args: unknown[]) => make(args),
  });
}

/** With no radix JScript reads "010" as 8 and "08" as 0, a common fault in reading a form. */
function keepOctalParseInt(realm: Realm): void {
  realm.global.parseInt = realm.gate((text: string, radix?: number) =>
    parseInt(text, !radix && /^\s*[+-]?0\d/.test(text) ? 8 : radix),
  );
}
