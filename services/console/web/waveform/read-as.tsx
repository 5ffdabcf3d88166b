// For a text file that could be read in more than one way. The reader's remedy names the field.
import type { VNode } from "preact";
import type { ReadOptions } from "../../../../protocols/model/signals.js";
import { amend } from "../lib/route.js";

const EXAMPLES: Record<keyof ReadOptions, string> = {
  sampleIntervalS: "such as 1e-6",
  timeColumn: "from 1; 0 for none",
  decimal: ". or ,",
  segment: "from 1",
};

/** The broker checks the options. */
export function readOptionsOf(query: URLSearchParams): ReadOptions {
  const given = [...query].filter(([name]) => Object.hasOwn(EXAMPLES, name));
  return Object.fromEntries(
    given.map(([name, text]) => [name, name === "decimal" ? text : Number(text)]),
  );
}

export function ReadAs({ query }: { query: URLSearchParams }): VNode {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    amend(
      Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>,
    );
  };
  return (
    <form class="filters read-as" aria-label="Read as" onSubmit={submit}>
      {Object.entries(EXAMPLES).map(([name, example]) => (
        <label>
          {name}
          <input
            name={name}
            placeholder={example}
            defaultValue={query.get(name) ?? ""}
            autocomplete="off"
          />
        </label>
      ))}
      <button>Read again</button>
    </form>
  );
}
