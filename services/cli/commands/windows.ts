import { writeFile } from "node:fs/promises";
import type { Command } from "commander";
import { loadComTools } from "../../../native-worker/engines/com/index.js";

export function addWindowsCommands(program: Command): void {
  const com = program.command("com").description("Look at COM servers, and check their profiles.");

  com
    .command("probe")
    .description("Print a COM class's members and events, and draft a profile for it.")
    .argument("<class>", "a CLSID or a ProgID")
    .option("--draft <file>", "write the draft to a new file, in place of printing it")
    .option("--json", "print what was found as JSON")
    .action(async (name: string, options: { draft?: string; json?: boolean }) => {
      const { probe, formatProbe, draftProfile } = await loadComTools();
      const probed = await probe(name);
      console.log(options.json ? JSON.stringify(probed, null, 2) : formatProbe(probed));
      if (options.draft) await writeDraft(options.draft, draftProfile(probed));
      else if (!options.json) console.log(`\n${draftProfile(probed)}`);
    });

  com
    .command("check")
    .description("Say whether a profile is valid and complete, and what it can do.")
    .argument("<profile>", "a file, or the name of a profile that scopebus ships")
    .action(async (profile: string) => {
      console.log(await (await loadComTools()).checkProfile(profile));
    });
}

async function writeDraft(file: string, draft: string): Promise<void> {
  const { BrokerError, messageOf } = await import("../../../protocols/errors.js");
  await writeFile(file, draft, { flag: "wx" }).catch((cause: unknown) => {
    throw new BrokerError("BAD_FILE", `The draft was not written: ${messageOf(cause)}.`, {
      remedy: "Name a file that does not exist yet, in a folder that does.",
    });
  });
}
