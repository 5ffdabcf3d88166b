import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "../../protocols/runtime/async.js";
import { invitationTo } from "../../services/stack/invitation.js";
import { connectDap } from "../rigs/dap.js";
import { connectMcp } from "../rigs/mcp.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { LOOP, occupy } from "../stack/support.js";

let stack: Stack;
let program: string;
beforeAll(async () => {
  stack = await startStack();
  program = stack.temp.write("loop.ajs", LOOP);
});
afterAll(() => stack.stop());

const refused = (code: string) => expect.objectContaining({ code });
const asAdmin = async (name: string, args: object) =>
  (await stack.connect()).callByName(name, args);

describe("adding", () => {
  test("`user add` prints only the token of a user whom `user list` then shows", async () => {
    const added = await stack.run([
      "user",
      "add",
      "ada",
      "--role",
      "operator",
      "--bench",
      "local",
      "--expires",
      "30d",
    ]);
    expect(added.stdout).toMatch(/^[\w.-]+\n$/);
    const me = await (await stack.connect({ token: added.stdout.trim() })).call("whoami", {});
    expect(me).toMatchObject({ name: "ada", role: "operator", benches: ["local"] });
    expect((Date.parse(me.expiresAt) - Date.now()) / 86_400_000).toBeCloseTo(30, 1);

    const { stdout } = await stack.run(["user", "list"]);
    expect(stdout).toMatch(/^ada +operator +local +active +20\S+ +owner +none$/m);
    expect(stdout).toMatch(/^owner +admin +all +active +never +broker +all$/m);
  });

  test.each([
    ["user_add", { name: "broker", role: "viewer" }, /reserved/],
    ["bench_add", { name: "Replay" }, /reserved/],
    ["user_add", { name: "OWNER", role: "viewer" }, /already a user named owner/],
    ["user_add", { name: "local", role: "viewer" }, /already a bench named local/],
    ["user_add", { name: "*", role: "viewer" }, /letters, digits and hyphens/],
    ["bench_add", { name: "a.b" }, /letters, digits and hyphens/],
    ["user_add", { name: "cy", role: "admin", benches: ["local"] }, /admin cannot be held/],
  ])("%s %j is refused", async (name, args, why) => {
    await expect(asAdmin(name, args)).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringMatching(why),
    });
  });

  test("warns of a grant or an invitation that will not work", async () => {
    const add = async (...args: string[]) =>
      (await stack.run(["user", "add", "--role", "viewer", ...args])).stderr;
    const warned = await add("cy", "--bench", "local,lcoal");
    expect(warned.match(/no bench \w+/g)).toEqual(["no bench lcoal"]);
    expect(warned).toContain(`${stack.discovery.natsUrl}, works only on this machine`);
    expect(await add("di", "--public-url", "tls://lab.test:7420")).toMatch(/shown again\.\n$/);
  });

  test("of two that add one name at once, one succeeds", async () => {
    const both = await Promise.allSettled([
      stack.addUser("twin", "viewer"),
      stack.addUser("twin", "admin"),
    ]);
    expect(both.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  });

  test("a bench that joins at a wrong address fails clearly with nothing saved", async () => {
    const { port, release } = await occupy();
    release();
    const invitation = invitationTo({
      url: `nats://127.0.0.1:${port}`,
      token: await stack.addBench("lost"),
    });
    const env = { SCOPEBUS_HOME: stack.temp.at("lost") };
    expect((await stack.run(["worker", "--join", invitation], { env })).stderr).toContain(
      "Cannot connect",
    );
    expect((await stack.run(["worker"], { env })).stderr).toContain("has not joined a lab");
  });

  test("no token is kept in the store", async () => {
    const token = await stack.addUser("secretive", "viewer");
    const stored = readdirSync(join(stack.home, "store"), { recursive: true, encoding: "utf8" });
    const blocks = stored.filter((file) => file.endsWith(".blk"));
    const log = blocks
      .map((file) => readFileSync(join(stack.home, "store", file), "latin1"))
      .join();
    expect(log).toContain("secretive");
    expect(log).not.toContain(token.split(".")[2]);
  });
});

describe("a user who is held to some benches", () => {
  test("neither sees nor uses the others", async () => {
    await stack.addBench("theirs");
    const { sessionId } = await (
      await stack.connect()
    ).call("debug_launch", { program, bench: "local" });
    const held = await stack.connect({
      token: await stack.addUser("held", "operator", { benches: ["theirs"] }),
    });

    expect((await held.call("bench_list", {})).benches.map(({ name }) => name)).toEqual(["theirs"]);
    expect((await held.call("session_list", {})).sessions).toEqual([]);
    await expect(held.call("debug_launch", { program, bench: "local" })).rejects.toEqual(
      refused("FORBIDDEN"),
    );
    await expect(held.call("session_events", { sessionId })).rejects.toEqual(refused("FORBIDDEN"));
    await expect(held.call("session_watch", { sessionId })).rejects.toEqual(refused("FORBIDDEN"));
    await expect(held.call("bench_events", { bench: "local" })).rejects.toEqual(
      refused("FORBIDDEN"),
    );
  });
});

describe("revoking", () => {
  test("cuts off a user on NATS, MCP and DAP", async () => {
    const token = await stack.addUser("leaver", "operator", { benches: ["local"] });
    const client = await stack.connect({ token });
    const mcp = await connectMcp(`${stack.discovery.httpUrl}/mcp`, token);
    const editor = await connectDap(stack, { token });
    await mcp.call("session_list");
    await editor.begin("launch", { program, bench: "local", stopOnEntry: true });
    await editor.stopped();

    expect((await stack.run(["user", "revoke", "leaver"])).code).toBe(0);
    await expect(client.call("whoami", {})).rejects.toEqual(refused("UNAUTHENTICATED"));
    await expect(mcp.call("session_list")).rejects.toThrow(/refused the token/);
    await editor.take("terminated");
    await expect(stack.connect({ token })).rejects.toEqual(refused("UNAUTHENTICATED"));
    expect((await stack.run(["user", "list"])).stdout).toMatch(
      /^leaver +operator +local +revoked/m,
    );
    editor.vanish();
    await mcp.close();
  });

  test("ends a queued call along with its place in the queue", async () => {
    const holder = await stack.connect();
    await holder.call("bench_acquire", { bench: "local" });
    const waiter = await stack.connect({ token: await stack.addUser("waiter", "operator") });
    const queued = deferred();
    await holder.watchBench("local", {
      onEvent: ({ actor }) => void (actor === "waiter" && queued.resolve()),
    });
    const waiting = waiter
      .call("bench_acquire", { bench: "local", waitMs: 600_000 })
      .catch((error) => error);
    await queued.promise;

    await holder.call("user_revoke", { name: "waiter" });
    expect(await waiting).toEqual(refused("UNAUTHENTICATED"));
    await holder.call("bench_release", { bench: "local" });
    const { benches } = await holder.call("bench_list", {});
    expect(benches.find(({ name }) => name === "local")).toMatchObject({ holder: null, queue: [] });
  });

  test("stops a bench's worker, which says why", async () => {
    const worker = await stack.startWorker("retired");
    await stack.run(["bench", "revoke", "retired"]);
    expect(await worker.exited).toBe(1);
    expect(worker.stderr).toContain("[UNAUTHENTICATED]");
    expect((await stack.run(["bench", "list"])).stdout).toMatch(/^retired +revoked/m);
  });

  test("is refused for the only admin or an unknown name", async () => {
    await asAdmin("user_revoke", { name: "twin" });
    await expect(asAdmin("user_revoke", { name: "owner" })).rejects.toEqual(refused("FORBIDDEN"));
    await expect(asAdmin("user_revoke", { name: "local" })).rejects.toEqual(refused("NOT_FOUND"));
  });

  test("comes by itself when a token expires", async () => {
    const token = await stack.addUser("guest", "viewer", { ttlMs: 4000 });
    expect(await (await stack.connect({ token })).closed).toEqual(refused("UNAUTHENTICATED"));
    expect((await stack.run(["user", "list"])).stdout).toMatch(/^guest +viewer +all +expired/m);
  });

  test("outlasts adding the name again, a restart, and the loss of nats-server's own list", async () => {
    const old = await stack.addUser("returner", "viewer");
    await asAdmin("user_revoke", { name: "returner" });
    const token = await stack.addUser("returner", "admin");
    await expect(stack.connect({ token: old })).rejects.toEqual(refused("UNAUTHENTICATED"));

    await stack.kill();
    rmSync(join(stack.home, "store/accounts"), { recursive: true });
    await stack.restart();
    await expect(stack.connect({ token: old })).rejects.toEqual(refused("UNAUTHENTICATED"));
    expect((await (await stack.connect({ token })).call("whoami", {})).role).toBe("admin");
  });

  test("the owner does not lock out whoever starts the stack", async () => {
    const { token } = stack.discovery;
    const other = await stack.connect({ token: await stack.addUser("usurper", "admin") });
    await other.call("user_revoke", { name: "owner" });
    await stack.restart();
    expect(await asAdmin("whoami", {})).toMatchObject({ name: "owner", role: "admin" });
    await expect(stack.connect({ token })).rejects.toEqual(refused("UNAUTHENTICATED"));
  });
});
