import { ComError, type Automation, type Members } from "./automation.js";

const itemsOf = new WeakMap<object, unknown[]>();

/** A COM collection, which only an Enumerator can walk. */
export function collection(automation: Automation, className: string, items: unknown[]): Members {
  const object = automation.object(className, { Count: items.length });
  itemsOf.set(object, items);
  return object;
}

export function enumeratorMembers(source: unknown = []): Members {
  const items: unknown[] | undefined = Array.isArray(source)
    ? source
    : itemsOf.get(source as object);
  if (!items) throw new ComError(451, "Object not a collection");
  let index = 0;
  return {
    atEnd: () => index >= items.length,
    item: () => items[index],
    moveFirst: () => void (index = 0),
    moveNext: () => void index++,
  };
}
