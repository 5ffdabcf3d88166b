import { resolve } from "node:path";
import { Option, type Command } from "commander";
import { scopebusHome } from "../../../protocols/runtime/installation.js";
import type { BackupFlags } from "../../stack/backup/backup.js";
import type { QueryFlags } from "../audit/query.js";
import type { VerifyFlags } from "../audit/verify.js";
import { endpointOptions } from "../connect.js";
import { labCaOption, listed, wholeNumber } from "../options.js";

const count = (least: number) => wholeNumber(least, Number.MAX_SAFE_INTEGER);

export function addAuditCommands(program: Command): void {
  const audit = program
    .command("audit")
    .description("Show who did what and when, or check that the record is untouched.");
  addQuery(audit);
  addVerify(audit);
  addBackup(program);
}

function addQuery(audit: Command): void {
  const format = new Option("--format <format>").choices(["table", "json", "csv"]).default("table");
  endpointOptions(audit.command("list", { isDefault: true }))
    .description("List events, oldest first.")
    .option("--actor <name>", "a user, a bench, or broker")
    .option("--bench <name>", "only this bench's events")
    .option("--session <id>", "only this session's events")
    .option("--from <time>", "an ISO time, or how long ago, such as 2h")
    .option("--to <time>", "likewise")
    .option("--type <types>", "such as call.refused; repeatable", listed)
    .option("--holders", "list who had each bench, and for how long")
    .option("--limit <count>", "stop after this many", count(1))
    .addOption(format)
    .addOption(new Option("--json", "the same as --format json").implies({ format: "json" }))
    .addOption(new Option("--csv", "the same as --format csv").implies({ format: "csv" }))
    .action(async (flags: QueryFlags) => (await import("../audit/query.js")).printAudit(flags));
}

function addVerify(audit: Command): void {
  endpointOptions(audit.command("verify"))
    .description(
      "Check the log against its signed copy. Exit 0: holds; 1: differs; 2: cannot judge.",
    )
    .argument("[file]", "check this recording instead; it needs no stack")
    .option("--after <position>", "pass over known faults up to here", count(0))
    .option("--copy <folder>", "check this audit folder by itself; it needs no stack")
    .option("--key <key>", "the public key that must have signed the copy or the recording")
    .option("--json", "print the result as JSON")
    // A mistyped flag must not read as "differs".
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .action(async (file: string | undefined, flags: VerifyFlags) => {
      process.exitCode = await (await import("../audit/verify.js")).verify(file, flags);
    });
}

function addBackup(program: Command): void {
  const withServer = (command: Command): Command =>
    command
      .option("--url <url>", "a nats-server that runs apart (default: this home's own store)")
      .addOption(labCaOption());
  withServer(program.command("backup <folder>"))
    .description(
      "Copy the store, the audit copy and the keys to a new folder. The stack may be running.",
    )
    .action(async (given: string, flags: BackupFlags) => {
      const { backup } = await import("../../stack/backup/backup.js");
      const folder = resolve(given);
      const events = await backup(folder, flags);
      console.log(
        `Backed up ${events} events to ${folder}. It holds the lab's keys: keep it secret.`,
      );
    });
  withServer(program.command("restore <folder>"))
    .description("Restore a backup into an empty SCOPEBUS_HOME.")
    .action(async (folder: string, flags: BackupFlags) => {
      const { restore } = await import("../../stack/backup/restore.js");
      const { at } = await restore(folder, flags);
      console.log(`Restored the backup of ${at} into ${scopebusHome()}.`);
    });
}
