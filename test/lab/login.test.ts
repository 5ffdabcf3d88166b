import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { callMessage, decodeReply, encodeResult } from "../../protocols/wire/calls.js";
import { decodeAs, encode } from "../../protocols/runtime/json.js";
import { edge } from "../../protocols/wire/subjects.js";
import { connectToEdge } from "../../protocols/wire/token.js";
import { DeviceLogins } from "../../services/broker/identity/logins.js";
import { DEVICE_GRANT } from "../../services/stack/login/device-flow.js";
import { ask } from "../../services/http/request.js";
import { versionAdvice } from "../../services/cli/version-advice.js";
import { findNatsServer } from "../../services/stack/nats/locate.js";
import { Process } from "../rigs/cli.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { postForm, request } from "../stack/support.js";

let stack: Stack;
let ada: string;
beforeAll(async () => {
  stack = await startStack();
  ada = await stack.addUser("ada", "operator");
});
afterAll(() => stack.stop());

/** The environment of another machine, with no stack and no login. */
const laptop = (name: string) => ({ SCOPEBUS_HOME: stack.temp.at(name) });

const whoami = async (env: object, ...args: string[]) => {
  const answer = JSON.parse(
    (await stack.run(["call", "whoami", ...args], { env: { ...env } })).stdout,
  );
  return answer.name ?? answer.error.code;
};

async function beginLogin(env: ReturnType<typeof laptop>) {
  const login = stack.spawn(["login", stack.discovery.httpUrl], env);
  const [, code] = await login.waitFor(/scopebus approve (\w{4}-\w{4})/);
  return { login, code };
}

describe("scopebus login", () => {
  test("by a code that a signed-in user approves stores an owner-only login, until logout", async () => {
    const env = laptop("by-code");
    const { login, code } = await beginLogin(env);
    const approved = await stack.run(["approve", code.toLowerCase(), "--token", ada]);
    expect(approved.stdout).toMatch(/\(127\.0\.0\.1\) is signed in as ada/);
    expect(await login.exited).toBe(0);
    expect(statSync(join(env.SCOPEBUS_HOME, "login.json")).mode & 0o777).toBe(0o600);

    expect(await whoami(env)).toBe("ada");
    expect(await whoami({ ...env, SCOPEBUS_TOKEN: stack.discovery.token })).toBe("owner");
    await stack.run(["logout"], { env });
    expect(await whoami(env)).toBe("BROKER_UNAVAILABLE");
    expect((await stack.run(["logout"], { env })).stdout).toBe("No login is stored.\n");
  });

  test("that is denied stores nothing", async () => {
    const env = laptop("denied");
    const { login, code } = await beginLogin(env);
    await stack.run(["approve", code, "--deny"]);
    expect([await login.exited, login.stderr]).toEqual([1, expect.stringContaining("was denied")]);
    expect(existsSync(env.SCOPEBUS_HOME)).toBe(false);
  });

  test("is stored from a good invitation only", async () => {
    const env = laptop("invited");
    const [, invitation] = /scopebus login --join (\S+)/.exec(
      (await stack.run(["user", "add", "bo", "--role", "viewer"])).stderr,
    );
    expect((await stack.run(["login", "--join", invitation], { env })).stdout).toContain(
      "as bo (viewer)",
    );

    const cut = await stack.run(["login", "--join", invitation.slice(0, 200)], { env });
    expect(cut.stderr).toContain("not a whole invitation");
    const forged = await stack.run(
      ["login", "--url", stack.discovery.natsUrl, "--token", `${ada.slice(0, -8)}AAAAAAAA`],
      { env },
    );
    expect(forged.stderr).toContain("[UNAUTHENTICATED]");
    expect(await whoami(env)).toBe("bo");
  });

  test("will not take a token in the clear from another machine", async () => {
    const { stderr } = await stack.run(["login", "http://192.0.2.1:7421"], {
      env: laptop("plain"),
    });
    expect(stderr).toMatch(/in the clear[^]*--insecure/);
  });

  test("at the wrong scheme or port says which to use", async () => {
    const { httpUrl, natsUrl } = stack.discovery;
    const said = async (address: string) =>
      (await stack.run(["login", address], { env: laptop("astray") })).stderr;
    expect(await said(new URL(httpUrl).host)).toMatch(
      new RegExp(`^.*: it did not agree to TLS\\. .*\n.*try ${httpUrl}\\.\n$`),
    );
    expect(await said(natsUrl.replace("nats:", "http:"))).toMatch(/not speak HTTP[^]*port 7421/);
  });

  test("gives up on a server that never answers", async () => {
    const silent = createServer((socket) => socket.resume());
    await once(silent.listen(0, "127.0.0.1"), "listening");
    const url = new URL(`http://127.0.0.1:${(silent.address() as AddressInfo).port}`);
    await expect(ask(url, { timeoutMs: 50 }).finally(() => silent.close())).rejects.toMatchObject({
      code: "BROKER_UNAVAILABLE",
      message: expect.stringContaining("no answer"),
    });
  });
});

describe("the device flow, as RFC 8628 has it", () => {
  const post = async (path: string, form: Record<string, string>) => {
    const { status, body } = await postForm(stack.discovery.httpUrl + path, form);
    return { status, ...JSON.parse(body) };
  };
  const begin = (device = "laptop") => post("/login/device", { client_id: "test", device });
  const poll = ({ device_code }: any) =>
    post("/login/token", { grant_type: DEVICE_GRANT, device_code });

  test("answers each poll as RFC 8628 says", async () => {
    const codes = await begin();
    expect(codes).toMatchObject({
      status: 200,
      expires_in: 600,
      interval: 2,
      verification_uri: `${stack.discovery.httpUrl}/login`,
    });
    const polls = await Promise.all([poll(codes), poll(codes)]);
    expect(polls.map(({ error }) => error).sort()).toEqual(["authorization_pending", "slow_down"]);

    const approver = await stack.connect({ token: ada });
    await approver.call("login_approve", { code: codes.user_code });
    await expect(
      (await stack.connect()).call("login_approve", { code: codes.user_code }),
    ).rejects.toMatchObject({ code: "NOT_FOUND" });
    const { access_token: token, ...granted } = await poll(codes);
    expect(granted).toEqual({
      status: 200,
      token_type: "Bearer",
      nats_url: stack.discovery.natsUrl,
    });
    expect((await stack.connect({ token })).user).toBe("ada");
    expect(await poll(codes)).toEqual({ status: 400, error: "expired_token" });
  });

  test("lets only an admin obtain a login that is wholly another user's", async () => {
    await stack.addUser("cy", "viewer");
    const codes = await begin();
    const args = { code: codes.user_code, user: "cy" };
    const [admin, operator] = [await stack.connect(), await stack.connect({ token: ada })];
    await expect(operator.call("login_approve", args)).rejects.toMatchObject({ code: "FORBIDDEN" });
    await expect(admin.call("login_approve", { ...args, user: "local" })).rejects.toMatchObject({
      code: "NOT_FOUND",
    });
    await admin.call("login_approve", args);

    const device = await stack.connect({ token: (await poll(codes)).access_token });
    expect(device.user).toBe("cy");
    await admin.call("user_revoke", { name: "cy" });
    expect(await device.closed).toMatchObject({ code: "UNAUTHENTICATED" });
  });

  test("can be approved on its page, with a good token only", async () => {
    const codes = await begin("<b>lap\x1b[2Jtop");
    expect((await request(codes.verification_uri)).body).toContain('name="code"');
    const submit = (token: string) =>
      postForm(codes.verification_uri, { code: codes.user_code, token, verdict: "approve" });
    expect(await submit("guess")).toMatchObject({
      status: 400,
      body: expect.stringContaining("not a scopebus token"),
    });
    expect((await submit(ada)).body).toContain("blap2Jtop (127.0.0.1) is signed in as ada");
    expect((await poll(codes)).status).toBe(200);
  });

  test("refuses another grant", async () => {
    expect(await post("/login/token", { grant_type: "password" })).toEqual({
      status: 400,
      error: "unsupported_grant_type",
    });
  });

  test("bounds the codes that wait, until they run out", () => {
    let nowMs = 0;
    const logins = new DeviceLogins({ subscribe: () => () => undefined } as any, () => nowMs);
    const from = (address: string) => logins.begin({ device: "", address });
    const [first] = Array.from({ length: 20 }, () => from("one"));
    expect(() => from("one")).toThrow(/Too many logins/);
    expect(from("another").userCode).toMatch(/^[B-Z]{4}-[B-Z]{4}$/);
    nowMs = 600_000;
    expect(logins.poll(first.deviceCode)).toEqual({ error: "expired_token" });
    expect(from("one").expiresInS).toBe(600);
  });
});

describe("versions", () => {
  test.each([
    ["0.9", "client"],
    ["2.0", "broker"],
  ])(
    "a client of protocol %s is refused with the advice to upgrade the %s",
    async (protocol, older) => {
      const { bus } = await connectToEdge({ url: stack.discovery.natsUrl, token: ada });
      const call = encode({ protocol, id: "a", label: "old", operation: "whoami", args: {} });
      const reply = await bus.request(edge.call("ada"), call, 30_000).finally(() => bus.close());
      expect(() => decodeReply(reply)).toThrow(
        expect.objectContaining({
          code: "VERSION_MISMATCH",
          remedy: expect.stringContaining(older),
        }),
      );
    },
  );

  test("a client that is a minor ahead is told to upgrade the broker", () => {
    expect(versionAdvice({ version: "0.1.0", protocol: "1.0" }, "1.1")).toContain(
      "Upgrade the broker",
    );
    expect(versionAdvice({ version: "0.1.1", protocol: "1.1" }, "1.1")).toBeUndefined();
  });

  test("a command only warns of a broker that is a minor ahead", async () => {
    // A server with no accounts, on which the test plays the newer broker.
    const server = new Process((await findNatsServer()).path, ["-a", "127.0.0.1", "-p", "-1"]);
    const url = `nats://${(await server.waitFor(/client connections on (\S+)[^]*Server is ready/))[1]}`;
    const { bus } = await connectToEdge({ url, token: ada });
    bus.subscribe(edge.call("ada"), ({ data, reply }) => {
      const asksWho = decodeAs(callMessage, data).operation === "whoami";
      bus.publish(
        reply,
        encodeResult(
          asksWho ? { broker: { version: "9.9.9", protocol: "1.99" } } : { sessions: [] },
        ),
      );
    });
    await bus.flush();
    const ran = await stack.run(["call", "session_list", "--url", url, "--token", ada]);
    await bus.close();
    await server.stop();
    expect(ran).toEqual({
      code: 0,
      stdout: '{"sessions":[]}\n',
      stderr: expect.stringMatching(/broker is 9\.9\.9\. Upgrade scopebus on this machine/),
    });
  });
});
