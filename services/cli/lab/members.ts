// `scopebus user` and `scopebus bench`. Standard output gets only what a script would want.
import { resolve, win32 } from "node:path";
import { EVERY_BENCH, type Role } from "../../../protocols/model/access.js";
import { allBenches } from "../../client/all-benches.js";
import type { Client, Result } from "../../client/index.js";
import { withClient, type EndpointFlags } from "../connect.js";
import { findEndpoint } from "../../stack/endpoint.js";
import { localStackAt } from "../../stack/home.js";
import { isLoopback } from "../../http/exposure.js";
import { table } from "../table.js";
import { invitationTo } from "../../stack/invitation.js";

export type Kind = "user" | "bench";

export interface AddFlags extends EndpointFlags {
  /** In milliseconds. */
  expires?: number;
  publicUrl?: string;
}

export interface AddUserFlags extends AddFlags {
  role: Role;
  bench?: string[];
  root?: string[];
}

export async function addUser(name: string, flags: AddUserFlags): Promise<void> {
  const roots = flags.root?.map((root) => (win32.isAbsolute(root) ? root : resolve(root)));
  const args = { name, role: flags.role, benches: flags.bench, roots, ttlMs: flags.expires };
  await withClient(flags, async (client) => {
    const issued = await client.call("user_add", args);
    await handOver(issued, flags, `To sign in, ${name} runs:\n\n  scopebus login`);
    if (flags.bench) await warnOfUnknown(client, flags.bench);
    if (flags.role === "operator") await tellOfKeys(client, name, flags.bench);
    if (roots) {
      console.error(
        `${name} may read and write files in ${roots.join(", ")}, where that lies under a --root of the server's.`,
      );
    }
  });
}

async function tellOfKeys(client: Client, name: string, named?: string[]): Promise<void> {
  const benches = await allBenches(client);
  const sharing = benches.filter(({ sharesKeys }) => sharesKeys).map((bench) => bench.name);
  for (const bench of sharing.filter((each) => named?.includes(each) ?? true)) {
    const meaning = named
      ? `${name} may run code on it, and so can read the keys and every file of this server's account, and become an admin.`
      : `${name} may not run code on it. \`--bench ${bench}\` would grant that.`;
    console.error(`The bench ${bench} shares the lab's keys. ${meaning}`);
  }
}

/** An unknown bench is allowed, since it may be added later, but more often the name is a slip. */
async function warnOfUnknown(client: Client, names: string[]): Promise<void> {
  const { benches } = await client.call("access_list", {});
  for (const name of names.filter((each) => each !== EVERY_BENCH)) {
    if (!benches.some((bench) => bench.name === name && bench.status === "active"))
      console.error(`There is no bench ${name} yet. \`scopebus bench list\` shows them.`);
  }
}

export async function addBench(name: string, flags: AddFlags): Promise<void> {
  const args = { name, ttlMs: flags.expires };
  const issued = await withClient(flags, (client) => client.call("bench_add", args));
  await handOver(issued, flags, "On the bench's PC, run:\n\n  scopebus worker");
}

async function handOver(
  { token, expiresAt }: Result<"user_add">,
  flags: AddFlags,
  command: string,
): Promise<void> {
  console.log(token);
  const { url, ca } = await findEndpoint(flags);
  const address = flags.publicUrl ?? localStackAt(url)?.publicUrl ?? url;
  const invitation = invitationTo({ url: address, token, ca });
  console.error(`\n${command} --join ${invitation}\n`);
  console.error(
    `That holds the token${expiresAt ? `, good until ${expiresAt}` : ""}. It is not shown again.`,
  );
  if (isLoopback(URL.parse(address)?.hostname ?? "")) {
    console.error(
      `Its address, ${address}, works only on this machine. For another, serve the lab with --host, or give --public-url.`,
    );
  }
}

export async function revoke(kind: Kind, name: string, flags: EndpointFlags): Promise<void> {
  await withClient(flags, (client) => client.call(`${kind}_revoke`, { name }));
  console.error(`The ${kind} ${name} is revoked, and cut off.`);
}

export async function list(kind: Kind, flags: EndpointFlags & { json?: true }): Promise<void> {
  const { users, benches } = await withClient(flags, (client) => client.call("access_list", {}));
  if (flags.json) return console.log(JSON.stringify(kind === "user" ? users : benches));
  const standing = ({ status, expiresAt, addedBy }: (typeof benches)[number]): string[] => [
    status,
    expiresAt ?? "never",
    addedBy,
  ];
  const headings = ["STATUS", "EXPIRES", "ADDED BY"];
  const rows =
    kind === "user"
      ? [
          ["NAME", "ROLE", "BENCHES", ...headings, "ROOTS"],
          ...users.map((user) => [
            user.name,
            user.role,
            user.benches?.join(",") ?? "all",
            ...standing(user),
            user.roots?.join(",") ?? (user.role === "admin" ? "all" : "none"),
          ]),
        ]
      : [["NAME", ...headings], ...benches.map((bench) => [bench.name, ...standing(bench)])];
  console.log(table(rows));
}
