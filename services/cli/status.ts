// `scopebus status`, `down` and `health`.
import { rmSync } from "node:fs";
import { allBenches } from "../client/all-benches.js";
import { withClient, type EndpointFlags } from "./connect.js";
import { findEndpoint, givenEndpoint } from "../stack/endpoint.js";
import { discoveryFile, localStackAt, scopebusHome } from "../stack/home.js";
import { describeUser } from "./lab/login.js";
import { ask, httpUrl } from "../http/request.js";
import { table } from "./table.js";
import { askStack } from "../stack/control.js";

export async function status(flags: EndpointFlags & { json?: true }): Promise<void> {
  const { url } = await findEndpoint(flags);
  const found = localStackAt(url);
  const local = found && {
    pid: found.pid,
    home: scopebusHome(),
    httpUrl: found.httpUrl,
    dapPort: found.dapPort,
  };
  const [user, benches, ...live] = await withClient(flags, (client) =>
    Promise.all([
      client.call("whoami", {}),
      allBenches(client),
      ...(["launching", "running", "paused"] as const).map((state) =>
        client.call("session_list", { state, limit: 200 }),
      ),
    ]),
  );
  const sessions = live.flatMap((page) => page.sessions);
  if (flags.json)
    return console.log(JSON.stringify({ natsUrl: url, local, user, benches, sessions }));

  const localRows = local
    ? [
        ["Stack", `process ${local.pid}, in ${local.home}`],
        ["HTTP", local.httpUrl],
        ["DAP", `port ${local.dapPort}`],
      ]
    : [];
  console.log(
    table([
      ["Broker", `${user.broker.version}, at ${url}`],
      ...localRows,
      ["You", describeUser(user)],
      ...benches.map(({ name, online }) => ["Bench", `${name}, ${online ? "online" : "offline"}`]),
      ...sessions.map(({ sessionId, state, program }) => [
        "Session",
        `${sessionId}, ${state}, ${program}`,
      ]),
    ]),
  );
}

export async function down(): Promise<void> {
  if (await askStack("down")) return console.log("The stack has stopped.");
  rmSync(discoveryFile(), { force: true });
  console.log(`No stack is running in ${scopebusHome()}.`);
}

/** Whether the service at `address` says that it is ready. */
export async function health(address: string, flags: Pick<EndpointFlags, "ca">): Promise<boolean> {
  const { status, body } = await ask(new URL("/readyz", httpUrl(address)), {
    ca: givenEndpoint(flags).ca,
  });
  console.log(body.trim());
  return status === 200;
}
