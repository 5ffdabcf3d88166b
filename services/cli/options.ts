// Flags that several long-running commands share.
import { InvalidArgumentError, Option, type Command } from "commander";

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Repeatable, and with commas between. */
export const listed = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(","),
];

export const wholeNumber =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Use a whole number from ${least} to ${most}.`);
  };

export const port = wholeNumber(0, 65_535);

/** A number with one of `units` after it. */
const quantity =
  (units: Record<string, number>, example: string) =>
  (text: string): number => {
    const [, count, unit = ""] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/i.exec(text) ?? [];
    const value = Math.round(Number(count) * (units[unit] ?? NaN));
    if (value > 0) return value;
    throw new InvalidArgumentError(
      `Use a number with ${Object.keys(units).join(", ")}, such as ${example}.`,
    );
  };

export const durationMs = quantity(
  { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 },
  "30d",
);

const sizeBytes = quantity({ KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 }, "20GiB");

export const brokerOptions = (command: Command): Command =>
  command
    .addOption(
      new Option(
        "--max-store <size>",
        "the most that the log may hold, and again the files, such as 20GiB",
      )
        .env("SCOPEBUS_MAX_STORE")
        .argParser(sizeBytes),
    )
    .addOption(
      new Option(
        "--user-share <size>",
        "the most of the store that a user who is no admin may fill",
      )
        .env("SCOPEBUS_USER_SHARE")
        .argParser(sizeBytes),
    )
    .addOption(
      new Option(
        "--unattended <time>",
        "end a session that nobody has called on for this long, such as 2h",
      )
        .env("SCOPEBUS_UNATTENDED")
        .argParser(durationMs),
    )
    .addOption(
      new Option("--keep-for <time>", "remove sessions that ended longer ago, such as 90d")
        .env("SCOPEBUS_KEEP_FOR")
        .argParser(durationMs),
    )
    .addOption(
      new Option("--keep-size <size>", "remove the oldest sessions while the store is larger")
        .env("SCOPEBUS_KEEP_SIZE")
        .argParser(sizeBytes),
    );

export const logLevelOption = (): Option =>
  new Option("--log-level <level>", "of the JSON log on standard error")
    .env("SCOPEBUS_LOG_LEVEL")
    .choices(["debug", "info", "warn", "error", "silent"]);

export const publicUrlOption = (): Option =>
  new Option("--public-url <url>", "NATS's address as other machines must give it").env(
    "SCOPEBUS_PUBLIC_URL",
  );

export const certificateOptions = (command: Command): Command =>
  command
    .addOption(
      new Option("--tls-cert <file>", "your own PEM certificate, in place of the lab's").env(
        "SCOPEBUS_TLS_CERT",
      ),
    )
    .addOption(
      new Option("--tls-key <file>", "the private key of --tls-cert").env("SCOPEBUS_TLS_KEY"),
    );

export const listeningOptions = (command: Command): Command =>
  certificateOptions(command)
    .option("--host <address>", "the address to listen on; off loopback it needs TLS", "127.0.0.1")
    .option("--insecure", "listen off loopback without TLS")
    .option(
      "--allow-host <name>",
      "another name by which HTTP clients may call us; repeatable",
      listed,
    )
    .addOption(logLevelOption());
