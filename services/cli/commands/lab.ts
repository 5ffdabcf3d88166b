import { Option, type Command } from "commander";
import { endpointOptions, withClient, type EndpointFlags } from "../connect.js";
import type { ConsoleFlags } from "../console.js";
import type { InitFlags } from "../../stack/init.js";
import { answerCode } from "../../stack/login/device-flow.js";
import type { LoginFlags } from "../lab/login.js";
import type { AddFlags, AddUserFlags, Kind } from "../lab/members.js";
import {
  certificateOptions,
  durationMs,
  listed,
  port,
  publicUrlOption,
  repeated,
} from "../options.js";

const members = () => import("../lab/members.js");
const logins = () => import("../lab/login.js");

export function addLabCommands(program: Command): void {
  addInit(program);
  addMembers(program, "user")
    .addOption(
      new Option("--role <role>").choices(["viewer", "operator", "admin"]).makeOptionMandatory(),
    )
    .option(
      "--bench <names>",
      "the only benches that they may see; repeatable (default: all). Naming one that shares " +
        "the lab's keys, as local does, lets an operator run code there, and so become an admin. " +
        "'*' stands for all the others",
      listed,
    )
    .option(
      "--root <folder>",
      "a folder of the server's disk that they may read and write; repeatable (default: none)",
      repeated,
    )
    .action(async (name: string, flags: AddUserFlags) => (await members()).addUser(name, flags));
  addMembers(program, "bench").action(async (name: string, flags: AddFlags) =>
    (await members()).addBench(name, flags),
  );
  addLogin(program);
  addApprove(program);
  addConsole(program);
}

function addInit(program: Command): void {
  const command = program
    .command("init")
    .description("Write the keys, certificates and NATS configuration of a shared lab.")
    .option(
      "--name <host>",
      "a name or address by which others reach this machine; repeatable (default: its host name)",
      listed,
    )
    .option("--host <address>", "the address for nats-server to listen on", "0.0.0.0")
    .option("--port <port>", "the port for nats-server (default: 7420)", port)
    .option("--monitor-port <port>", "a loopback port for nats-server's health checks", port)
    .option(
      "--cluster <nodes>",
      "the host names of a cluster's nodes, with commas between",
      listed,
    );
  certificateOptions(command)
    .option(
      "--ca <file>",
      "the authority behind --tls-cert, for a cluster's nodes to know each other",
    )
    .action(async (flags: InitFlags) =>
      console.log(await (await import("../lab/init.js")).init(flags)),
    );
}

/** Adds `list` and `revoke`, and gives `add` to be finished. */
function addMembers(program: Command, kind: Kind): Command {
  const group = program.command(kind).description(`Add, list or revoke a ${kind}.`);
  const add = endpointOptions(group.command("add <name>"))
    .description(`Add a ${kind}. Prints a token, and on standard error the command to join with.`)
    .option("--expires <time>", "such as 12h or 90d (default: never)", durationMs)
    .addOption(publicUrlOption());
  endpointOptions(group.command("list"))
    .description(`Show each ${kind} that has been given a token.`)
    .option("--json", "print the result as JSON")
    .action(async (flags: EndpointFlags) => (await members()).list(kind, flags));
  endpointOptions(group.command("revoke <name>"))
    .description(`End a ${kind}'s tokens and connections.`)
    .action(async (name: string, flags: EndpointFlags) =>
      (await members()).revoke(kind, name, flags),
    );
  return add;
}

function addLogin(program: Command): void {
  endpointOptions(program.command("login"))
    .description("Sign in to a lab, and store the login for later commands.")
    .argument("[address]", "the broker's HTTP address, to sign in with a code that a user approves")
    .option("--join <invitation>", "as `scopebus user add` printed it")
    .option("--insecure", "accept a token over plain HTTP from another machine")
    .action(async (address: string | undefined, flags: LoginFlags) =>
      console.log(await (await logins()).logIn(address, flags)),
    );
  program
    .command("logout")
    .description("Forget the stored login.")
    .action(async () => console.log((await logins()).logOut()));
}

function addApprove(program: Command): void {
  endpointOptions(program.command("approve <code>"))
    .description("Let the machine whose `scopebus login` shows this code sign in as you.")
    .option("--user <name>", "for an admin: as this user instead")
    .option("--deny", "turn it away")
    .action(async (code: string, flags: EndpointFlags & { user?: string; deny?: true }) => {
      console.log(await withClient(flags, (client) => answerCode(client, code, flags)));
    });
}

function addConsole(program: Command): void {
  endpointOptions(program.command("console"))
    .description("Print a link that signs you in to the web console. It works once.")
    .argument("[session]", "open on this session")
    .option("--address <url>", "the console's HTTP address (default: the local stack's)")
    .option("--insecure", "send your token over plain HTTP to another machine")
    .action(async (sessionId: string | undefined, flags: ConsoleFlags) =>
      console.log(await (await import("../console.js")).signInLink(sessionId, flags)),
    );
}
