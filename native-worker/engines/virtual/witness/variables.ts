import { isHidden } from "../counting.js";
import { isObject, ownValue, Unread } from "../script/reflect.js";

export type Variable = [name: string, value: unknown];

export const variablesOf = (scope: object): Variable[] =>
  Object.getOwnPropertyNames(scope)
    .filter((name) => !isHidden(name))
    .map((name) => [name, ownValue(scope, name)]);

/** Gives a function that lists what has been put since on the global object, or on a built-in. */
export function watchGlobals(global: object): () => Variable[] {
  const builtIns = variablesOf(global).flatMap(([name, value]): Variable[] =>
    isObject(value) && value !== global
      ? [
          [`${name}.`, value],
          [`${name}.prototype.`, ownValue(value, "prototype")],
        ]
      : [],
  );
  const owners = [["", global] as const, ...builtIns].flatMap(([path, owner]) =>
    isObject(owner) ? [{ path, owner, given: new Map(variablesOf(owner)) }] : [],
  );
  return () =>
    owners.flatMap(({ path, owner, given }) =>
      variablesOf(owner)
        .filter(
          ([name, now]) => !given.has(name) || !(Unread.is(now) || Object.is(now, given.get(name))),
        )
        .map(([name, value]): Variable => [path + name, value]),
    );
}
