import { operations } from "./index.js";

/** A remedy for a person, who has no tools: each operation becomes the command that calls it. */
export const withShellCalls = (remedy: string): string =>
  remedy.replace(/`[^`]*`|\w+/g, (word) =>
    operations.some(({ name }) => name === word) ? `\`scopebus call ${word}\`` : word,
  );
