// What a token can do on the test's own nats-server, spoken to without our client's manners.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect, jwtAuthenticator, type NatsConnection } from "nats";
import { decodeReply } from "../../protocols/wire/calls.js";
import { encode } from "../../protocols/runtime/json.js";
import { streams } from "../../protocols/wire/streams.js";
import { edge, log } from "../../protocols/wire/subjects.js";
import { Bus } from "../../protocols/transport/bus.js";
import { Stream } from "../../protocols/transport/stream.js";
import { CALL_PROTOCOL } from "../../protocols/wire/versions.js";
import { connectMcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
const tokens: Record<string, string> = {};
const opened: { close(): Promise<void> }[] = [];

beforeAll(async () => {
  stack = await startStack();
  tokens.ada = await stack.addUser("ada", "admin");
  tokens.bo = await stack.addUser("bo", "viewer");
  tokens.rig = await stack.addBench("rig");
});
afterAll(async () => {
  await Promise.all(opened.map((connection) => connection.close()));
  await stack.stop();
});

async function as(name: string, token = tokens[name]) {
  const options = { servers: stack.discovery.natsUrl, inboxPrefix: edge.inbox(name) };
  const connection = await connect({ ...options, authenticator: token && jwtAuthenticator(token) });
  opened.push(connection);
  return connection;
}

/** The subject that the server refuses next on this connection. */
async function nextRefusal(connection: NatsConnection, attempt: () => unknown) {
  const statuses = connection.status();
  attempt();
  for await (const { permissionContext } of statuses)
    if (permissionContext) return permissionContext.subject;
}

const call = (operation: string, more = {}) =>
  encode({ protocol: CALL_PROTOCOL, id: "id", label: "raw", operation, args: {}, ...more });

const answerTo = async (
  connection: NatsConnection,
  subject: string,
  data: Uint8Array,
): Promise<any> => decodeReply((await connection.request(subject, data, { timeout: 30_000 })).data);

describe.each([
  ["even an admin", "ada"],
  ["a bench", "rig"],
])("%s", (_who, name) => {
  test.each([
    "out.bo.>",
    "out.*.re.>",
    "out.local.cmd",
    "in.>",
    `in.${name}.call`,
    "_INBOX.>",
    "log.>",
    ">",
  ])("cannot listen on %s", async (subject) => {
    const connection = await as(name);
    expect(
      await nextRefusal(connection, () =>
        connection.subscribe(subject, { callback: () => undefined }),
      ),
    ).toBe(subject);
  });

  test.each([
    ["pose as another user", edge.call("bo")],
    ["cancel another's call", edge.cancel("bo")],
    ["pose as another bench", edge.report("local")],
    ["command a bench", edge.command("local")],
    ["forge a reply", `${edge.inbox("bo")}.x`],
    ["write to the log", log.access],
    ["reach the JetStream API", "$JS.API.STREAM.DELETE.LOG"],
    ["change the accounts", "$SYS.REQ.CLAIMS.UPDATE"],
  ])("cannot %s", async (_what, subject) => {
    const connection = await as(name);
    expect(await nextRefusal(connection, () => connection.publish(subject, call("whoami")))).toBe(
      subject,
    );
  });
});

test("the broker takes the caller from the subject, whatever the message says", async () => {
  const claims = { user: "ada", actor: "ada", caller: { user: "ada", role: "admin" } };
  expect((await answerTo(await as("bo"), edge.call("bo"), call("whoami", claims))).name).toBe("bo");
});

test("a user cannot report as a bench, nor a bench call as a user", async () => {
  const heartbeat = encode({ boot: "boot", acked: 0, reports: [] });
  await expect(answerTo(await as("ada"), edge.report("ada"), heartbeat)).rejects.toMatchObject({
    code: "FORBIDDEN",
  });
  await expect(
    answerTo(await as("rig"), edge.call("rig"), call("session_list")),
  ).rejects.toMatchObject({ code: "FORBIDDEN" });
});

test("a bench cannot report on another bench's session", async () => {
  const owner = await stack.connect();
  const { sessionId } = await owner.call("debug_launch", {
    program: stack.temp.write("one.ajs", "var a = 1;"),
    bench: "local",
  });
  const before = await owner.call("session_describe", {});
  const info = { abi: "1.0", server: "", platform: "", tags: [], engines: [], instruments: [] };
  const reports = [
    { n: 1, type: "bench.started", data: info },
    { n: 2, sessionId, type: "session.ended", data: { reason: "exited" } },
  ];
  expect(
    (
      await answerTo(
        await as("rig"),
        edge.report("rig"),
        encode({ boot: "boot", acked: 0, reports }),
      )
    ).acked,
  ).toBe(2);

  expect(await owner.call("session_describe", {})).toEqual(before);
  expect(
    (await owner.call("bench_events", { bench: "rig", types: ["report.rejected"] })).events,
  ).toHaveLength(1);
});

test("a reply cannot be steered to a bench, to another user or into the log", async () => {
  const [ada, bo, rig] = [await as("ada"), await as("bo"), await as("rig")];
  const listeners = [rig.subscribe("out.rig.>"), bo.subscribe("out.bo.>")];
  await Promise.all([rig.flush(), bo.flush()]);
  const auditToken = readFileSync(join(stack.home, "keys/audit/token"), "utf8");
  const core = await Bus.connect({ url: stack.discovery.natsUrl, jwt: auditToken });
  opened.push(core);
  const stream = await Stream.open(core, streams.log);
  const lastAccess = await stream.last(log.access);

  for (const reply of [edge.command("rig"), `${edge.inbox("bo")}.x`, log.access]) {
    for (const subject of [edge.call("ada"), edge.file("ada"), edge.report("ada")])
      ada.publish(subject, call("whoami"), { reply });
  }
  // A refusal is logged before it is told, so this is answered after anything that those caused.
  await expect(answerTo(ada, edge.call("ada"), call("absent"))).rejects.toThrow();
  await Promise.all([rig.flush(), bo.flush()]);
  expect(listeners.map((listener) => listener.getReceived())).toEqual([0, 0]);
  expect(await stream.last(log.access)).toEqual(lastAccess);
});

test("a missing or altered token is refused", async () => {
  const [header, claims, signature] = tokens.bo.split(".");
  const renamed = Buffer.from(claims, "base64url").toString().replace('"bo"', '"ada"');
  const altered = [header, Buffer.from(renamed).toString("base64url"), signature].join(".");
  await expect(as("nobody")).rejects.toMatchObject({ code: "AUTHORIZATION_VIOLATION" });
  await expect(as("ada", altered)).rejects.toMatchObject({ code: "AUTHORIZATION_VIOLATION" });
});

test("a root that holds the stack's home does not give away its keys", async () => {
  const gateway = stack.spawn(["serve", "mcp", "--port", "0", "--root", join(stack.home, "..")]);
  const [, port] = await gateway.waitFor(/"httpPort":(\d+)/);
  const mcp = await connectMcp(`http://127.0.0.1:${port}/mcp`, tokens.ada);
  opened.push(mcp);
  const read = (dataFile: string) => mcp.call("data_read", { dataFile });
  await expect(read(join(stack.home, "../absent.csv"))).rejects.toMatchObject({ code: "BAD_FILE" });
  await expect(read(join(stack.home, "discovery.json"))).rejects.toMatchObject({
    code: "FORBIDDEN",
  });
});
