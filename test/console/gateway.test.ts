// The console's HTTP side: who gets in, and what it will do for them.
import { SignInLinks } from "../../services/console/links.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { jsonLines, request } from "../stack/support.js";

type Headers = Record<string, string>;

let stack: Stack;
beforeAll(async () => {
  stack = await startStack({ args: ["--log-level", "debug", "--allow-host", "lab.example"] });
});
afterAll(() => stack.stop());

async function post(
  path: string,
  body: object,
  headers: Headers = {},
  base = stack.discovery.httpUrl,
) {
  const answer = await request(`${base}/api/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
  return { ...answer, json: JSON.parse(answer.body) };
}

async function signIn(secret: object, headers: Headers = {}, base?: string) {
  const answer = await post("sign-in", secret, headers, base);
  return {
    cookie: answer.headers["set-cookie"][0].split(";")[0],
    "x-scopebus-key": answer.json.key,
  };
}

const asOwner = (headers?: Headers) => signIn({ token: stack.discovery.token }, headers);
const codeIn = (link: string) => link.trim().split("#code=")[1];

describe("the page", () => {
  test("comes with a policy that allows nothing inline and nothing from elsewhere", async () => {
    const { headers, body } = await request(`${stack.discovery.httpUrl}/sessions/local-abc`);
    const policy = headers["content-security-policy"];
    expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'.*trusted-types 'none'/);
    expect(policy).not.toMatch(/unsafe|\*|:/);
    const named = body.match(/(?<=(src|href)=")[^"]+/g);
    expect(named).toHaveLength(3);
    for (const path of named)
      expect((await request(stack.discovery.httpUrl + path)).status).toBe(200);
  });

  test("has its script compressed, to be cached for good", async () => {
    const page = await fetch(stack.discovery.httpUrl);
    const [path] = (await page.text()).match(/\/assets\/main-\w+\.js/);
    const headers = { "accept-encoding": "gzip" };
    const script = await fetch(stack.discovery.httpUrl + path, { headers });
    await script.arrayBuffer();
    expect(page.headers.get("cache-control")).toBe("no-store");
    expect(Object.fromEntries(script.headers)).toMatchObject({
      "content-type": "text/javascript; charset=utf-8",
      "content-encoding": "gzip",
      "cache-control": "max-age=31536000, immutable",
    });
  });

  test.each([
    "/assets/%",
    "/assets/../gateway.js",
    "/assets/..%2fgateway.js",
    "/assets/",
    "/api/nothing",
  ])("%s is not served", async (path) =>
    expect((await request(stack.discovery.httpUrl, { path })).status).toBe(404),
  );
});

describe("a sign-in link", () => {
  test("from `scopebus console` works once, for the user who asked", async () => {
    const token = await stack.addUser("ada", "operator");
    const { stdout } = await stack.run(["console", "local-abc", "--token", token]);
    expect(stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/sessions\/local-abc#code=[\w-]{24}\n$/);
    const code = codeIn(stdout);
    expect((await post("account", {}, await signIn({ code }))).json).toMatchObject({ name: "ada" });
    expect(await post("sign-in", { code })).toMatchObject({ status: 401 });
  });

  test("is not given for a token that has been revoked", async () => {
    const token = await stack.addUser("gone", "viewer");
    await stack.run(["user", "revoke", "gone"]);
    expect(await stack.run(["console", "--token", token])).toMatchObject({ code: 1, stdout: "" });
  });

  test("is not asked for where the token was not meant to go", async () => {
    const elsewhere = await stack.run(["console", "--url", "nats://127.0.0.1:1", "--token", "t"]);
    expect(elsewhere.stderr).toContain("Give --address");
    const inTheClear = await stack.run(["console", "--address", "http://lab.invalid"]);
    expect(inTheClear.stderr).toContain("in the clear");
  });

  test("expires after an hour", () => {
    let nowMs = 0;
    const links = new SignInLinks(() => nowMs);
    const [early, late] = ["a", "a"].map((token) => codeIn(links.issue(token)));
    nowMs = 3_599_999;
    expect(links.redeem(early)).toBe("a");
    nowMs++;
    expect(() => links.redeem(late)).toThrow("expired");
  });

  test("is crowded out only by its own user's newer links", () => {
    const links = new SignInLinks();
    const [spared, crowded] = ["a", "b"].map((token) => codeIn(links.issue(token)));
    for (let more = 0; more < 20; more++) links.issue("b");
    expect(() => links.redeem(crowded)).toThrow("expired");
    expect(links.redeem(spared)).toBe("a");
  });
});

describe("a sign-in", () => {
  test("is kept as two halves that are each useless alone", async () => {
    const { token } = stack.discovery;
    const { headers, json } = await post("sign-in", { token });
    expect(headers["set-cookie"][0]).toMatch(/HttpOnly; SameSite=Strict/);
    const cookie = headers["set-cookie"][0].split(";")[0];
    expect(cookie + Buffer.from(cookie.split("=")[1], "base64url") + json.key).not.toContain(
      token.slice(-20),
    );

    const key = { "x-scopebus-key": json.key };
    const tries = [{ cookie, ...key }, { cookie }, key, { ...(await asOwner()), cookie }];
    const answers = await Promise.all(tries.map((given) => post("account", {}, given)));
    expect(answers.map(({ status }) => status)).toEqual([200, 401, 401, 401]);
  });

  test.each([
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site" },
  ])("is no use to another site's request: %j", async (headers) => {
    expect((await post("account", {}, { ...(await asOwner()), ...headers })).status).toBe(403);
    expect((await post("sign-in", { token: stack.discovery.token }, headers)).status).toBe(403);
  });

  test("is ended by clearing its cookie", async () => {
    const { headers } = await post("sign-out", {}, await asOwner());
    expect(headers["set-cookie"][0]).toMatch(/^scopebus-v1-\d+=; Path=\/api; Expires=.* 1970/);
  });

  test("is not made by a form", async () => {
    const asForm = await post(
      "sign-in",
      { token: stack.discovery.token },
      { "content-type": "text/plain" },
    );
    expect(asForm.status).toBe(400);
  });

  test("is not used by a GET", async () => {
    const got = await request(`${stack.discovery.httpUrl}/api/account`, {
      headers: await asOwner(),
    });
    expect(got.status).toBe(403);
  });
});

describe("a call", () => {
  const call = async (headers: Headers, operation: string, args: object) =>
    (await post("call", { operation, args }, headers)).json;

  test("is made as the signed-in user", async () => {
    const vic = await signIn({ token: await stack.addUser("vic", "viewer") });
    expect(await call(vic, "bench_acquire", { bench: "local" })).toMatchObject({
      error: { code: "FORBIDDEN" },
    });
    await call(await asOwner(), "bench_acquire", { bench: "local" });
    const { events } = await call(vic, "bench_events", {
      bench: "local",
      types: ["lease.granted"],
    });
    expect(events).toMatchObject([{ client: expect.stringMatching(/^owner\/console-/) }]);
  });

  test("reads no file on the server for a user who was granted no root", async () => {
    const rootless = await signIn({
      token: await stack.addUser("rootless", "viewer", { roots: undefined }),
    });
    const dataFile = stack.temp.write("theirs.csv", "time,volts\n0,1\n1,2\n");
    expect(await call(rootless, "data_read", { dataFile })).toMatchObject({
      error: { code: "FORBIDDEN" },
    });
  });

  test("reads no file outside the roots", async () => {
    const owner = await asOwner();
    const dataFile = `${stack.home}/discovery.json`;
    expect(await call(owner, "data_read", { dataFile })).toMatchObject({
      error: { code: "FORBIDDEN" },
    });
  });

  test.each([
    ["upload", { "content-length": String(2 ** 32) }, ""],
    ["call", { "content-length": String(2 ** 32) }, ""],
    ["call", { "transfer-encoding": "chunked" }, "x".repeat(2 ** 20)],
  ])("to %s with %j takes no body past the limit", async (path, headers, filler) => {
    const huge = await post(
      path,
      { filler },
      { ...(await asOwner()), ...headers, connection: "close" },
    );
    expect(huge).toMatchObject({ status: 413, json: { error: { code: "TOO_LARGE" } } });
  });

  test("from another machine is told nothing of this one's paths or agents", async () => {
    const host = { host: "lab.example" };
    const { json, body } = await post("setup", {}, { ...(await asOwner(host)), ...host });
    expect(body).not.toContain(stack.home);
    expect(json.agents[0]).not.toHaveProperty("installed");
    expect(body).toContain("http://lab.example/mcp");
  });
});

test("`serve console` signs a user in without logging a secret", async () => {
  const served = stack.spawn(["serve", "console", "--port", "0", "--log-level", "debug"]);
  const [line] = await served.waitFor(/^.*"msg":"ready".*$/m);
  const base = `http://127.0.0.1:${jsonLines(line)[0].httpPort}`;
  const code = codeIn((await stack.run(["console", "--address", base])).stdout);
  const owner = await signIn({ code }, {}, base);
  expect((await post("account", {}, owner, base)).json).toMatchObject({
    name: "owner",
    role: "admin",
  });
  expect((await post("setup", {}, owner, base)).body).not.toContain("/mcp\\");

  const logs = [served, stack.process].map(({ stdout, stderr }) => stdout + stderr).join();
  for (const secret of [stack.discovery.token, code, owner["x-scopebus-key"]])
    expect(logs).not.toContain(secret);
});
