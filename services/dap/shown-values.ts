import type { Scope } from "../../protocols/model/debug.js";

/** Where the script's code would find a value. */
export interface Access {
  expression: string;
  frameId: number | undefined;
  /** The scopes in which a variable of the same name would hide the one that it starts from. */
  hiding?: { name: string; scopes: number[] };
}

type Container = { access: Access } | { frameId: number; innerScopes: number[] };

/** What the references that an editor has been given at this stop stand for. */
export class ShownValues {
  /** The length of each array, by its reference. */
  readonly arrayLengths = new Map<number, number>();
  readonly #containers = new Map<number, Container>();

  clear(): void {
    this.arrayLengths.clear();
    this.#containers.clear();
  }

  addScopes(frameId: number, scopes: Scope[]): void {
    const references = scopes.map(({ variablesReference }) => variablesReference);
    for (const [at, reference] of references.entries()) {
      this.#containers.set(reference, { frameId, innerScopes: references.slice(0, at) });
    }
  }

  /** The entries of a Map or a Set are listed like members, but no expression names them. */
  addValue(reference: number | undefined, text: string, access: Access | undefined): void {
    if (reference && access && !/^(Map|Set)\(/.test(text))
      this.#containers.set(reference, { access });
  }

  accessTo(reference: number, name: string): Access | undefined {
    const container = this.#containers.get(reference);
    if (!container) return undefined;
    if ("access" in container) {
      return { ...container.access, expression: memberOf(container.access.expression, name) };
    }
    const { frameId, innerScopes: scopes } = container;
    return { expression: name, frameId, hiding: { name, scopes } };
  }
}

function memberOf(expression: string, name: string): string {
  const owner = /^[\w$.[\]]+$/.test(expression) ? expression : `(${expression})`;
  if (/^(0|[1-9]\d*)$/.test(name)) return `${owner}[${name}]`;
  return /^[A-Za-z_$][\w$]*$/.test(name) ? `${owner}.${name}` : `${owner}[${JSON.stringify(name)}]`;
}
