// Functions that Realm compiles anew, from their text, so that they and the errors that they cause
// belong to the script's realm. So each uses nothing from outside itself, and takes the built-ins
// that it needs before the script can replace them.

export type Method = (...args: never[]) => unknown;

/** What a call of ours gives in place of a result, when it has something to throw. */
export interface Failure {
  thrown?: unknown;
}

/** Gives the maker of gates: the functions through which a script calls ours. */
export function gates(
  call: (run: Method, self: unknown, args: unknown[]) => unknown,
  failure: Failure,
  raise: (thrown: unknown) => never,
): (run: Method) => Method {
  const Overflow = RangeError;
  return (run) =>
    function (this: unknown, ...args: unknown[]): unknown {
      let result: unknown;
      try {
        result = call(run, this, args);
      } catch {
        // `call` throws only on a full stack, and that error is Node's.
        throw new Overflow("Maximum call stack size exceeded");
      }
      return result === failure ? raise(failure.thrown) : result;
    };
}

/**
 * V8 makes the argument list or the descriptor that a proxy's trap receives in the realm of the
 * code that touched the proxy, which may be ours. From here on, traps receive copies.
 */
export function copyTrapArguments(): void {
  const [RealProxy, { apply }, { revocable }] = [Proxy, Reflect, Proxy];
  const list = (...items: unknown[]): unknown[] => items;
  const bare = <T extends object>(members: T): T => ({ __proto__: null, ...members });

  const relay = (handler: Record<string, unknown>): object => {
    if (handler === null || (typeof handler !== "object" && typeof handler !== "function")) {
      return handler;
    }
    const get = (_target: object, name: string): unknown => {
      const trap = handler[name];
      if (typeof trap !== "function") return trap;
      return (...args: object[]): unknown => {
        if (name === "apply") args[2] = apply(list, undefined, args[2] as []);
        if (name === "construct") args[1] = apply(list, undefined, args[1] as []);
        if (name === "defineProperty") args[2] = { ...args[2] };
        return apply(trap, handler, args);
      };
    };
    // The target is there only so that a witnessed run can read what the handler holds.
    return new RealProxy({ handler }, bare({ get }));
  };

  const construct = (_target: object, args: [object, Record<string, unknown>]): object =>
    new RealProxy(args[0], relay(args[1]));
  RealProxy.revocable = (target, handler) => revocable(target, relay(handler as never));
  globalThis.Proxy = new RealProxy<ProxyConstructor>(RealProxy, bare({ construct }));
}

/** Gives what writes an error's `stack`. Frames in files other than the script are left out. */
export function stackWriter(
  scriptName: string,
): (global: unknown, error: unknown, sites: NodeJS.CallSite[]) => string {
  const [{ apply }, { toString }] = [Reflect, Error.prototype];
  return (_global, error, sites) => {
    let stack = apply(toString, error, []) as string;
    for (let index = 0; index < sites.length; index++) {
      const site = sites[index] as NodeJS.CallSite & { toString(): string };
      if ((site.getFileName() || scriptName) === scriptName) stack += `\n    at ${site.toString()}`;
    }
    return stack;
  };
}

/** Gives what answers `import()`. */
export function importRefuser(): () => Promise<never> {
  const Refusal = TypeError;
  return async () => {
    throw new Refusal("A script cannot import modules.");
  };
}

/** Gives `Host.ValueAt`. It reads a loaded sample without leaving the realm, so V8 can inline it. */
export function sampleReader(
  loaded: (Float64Array | undefined)[],
  checked: (channel: unknown, position: unknown) => unknown,
): (channel: unknown, position: unknown) => unknown {
  return (channel, position) =>
    (typeof channel === "number" && typeof position === "number"
      ? loaded[channel]?.[position]
      : undefined) ?? checked(channel, position);
}
