// Names and access belong to whoever stored a file, or was shown it.
import { randomBytes } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { handleOf } from "../../protocols/wire/file-transfer.js";
import { MiB } from "../../protocols/limits.js";
import type { Client } from "../../services/client/index.js";
import { simulate } from "../instruments/bench.js";
import { startStack, type Stack } from "../rigs/stack.js";
import { request } from "../stack/support.js";
import { fileRequest, nameFor, put, rawCall, storedFiles } from "./rig.js";

const WAVE = "t,a\n0,1\n1,42\n2,3\n";
const notThere = { code: "BAD_FILE", message: expect.stringMatching(/^No file that you may read/) };

let stack: Stack;
let simulator;
const tokens: Record<string, string> = {};
/** `ada` and `cy` see every bench; `bo` sees only `other`. */
let ada: Client, bo: Client, cy: Client;
/** Stored and measured by `ada`, and shown to nobody. */
let secret: string;

beforeAll(async () => {
  simulator = await simulate("rigol");
  stack = await startStack({ config: { instruments: { scope: { address: simulator.address } } } });
  tokens.other = await stack.addBench("other");
  await stack.startWorker("other");
  tokens.ada = await stack.addUser("ada", "admin");
  tokens.bo = await stack.addUser("bo", "operator", { benches: ["other"] });
  tokens.cy = await stack.addUser("cy", "viewer");
  [ada, bo, cy] = await Promise.all(
    ["ada", "bo", "cy"].map((name) => stack.connect({ token: tokens[name] })),
  );
  secret = await put(ada, "secret.csv", WAVE);
  await ada.call("data_measure", { dataFile: secret });
});
afterAll(async () => {
  await stack.stop();
  await simulator.process.stop();
});

describe("names", () => {
  test("the same bytes under another user's name leave a handle's script as it was", async () => {
    const script = "Host.ReportOut(typeof JSON);";
    const handle = await put(ada, "mine.ajs", script);
    expect(await put(bo, "theirs.js", script)).toBe(handle);
    const run = (client: Client) =>
      client.call("debug_launch", { bench: "other", program: handle, stopOnEntry: false });
    const sessions = [await run(bo), await run(ada)].map(({ sessionId }) => ({ sessionId }));
    const described = await Promise.all(sessions.map((one) => cy.call("session_describe", one)));
    expect(described.map(({ program }) => program)).toEqual(["theirs.js", "mine.ajs"]);
  });

  test("a user's own later name replaces their earlier one", async () => {
    const handle = await put(cy, "first.ajs", "var twice;");
    await put(cy, "second.js", "var twice;");
    expect(await nameFor(cy, handle)).toBe("second.js");
  });

  test("equal bytes are stored once, also when they are sent at once", async () => {
    const bytes = randomBytes(2 * MiB);
    const before = await storedFiles(stack);
    const stored = await Promise.all(
      [ada, bo, bo, cy].map((client) => client.files.putBytes(client.user, bytes)),
    );
    expect(stored.map(({ name }) => name)).toEqual(["ada", "bo", "bo", "cy"]);
    expect((await storedFiles(stack)).bytes - before.bytes).toBeLessThan(bytes.length + 4096);
    for (const client of [ada, bo, cy])
      expect(bytes.equals(await client.files.getBytes(stored[0].hash))).toBe(true);
  });
});

describe.each(["bo", "cy", "other"])("knowing a hash gives %s", (name) => {
  const ask = (more: object) => fileRequest(stack, tokens[name], { hash: secret, ...more });

  test("no word that the file exists, and no leave to skip its upload", async () => {
    expect(await ask({ do: "stat" })).toBeUndefined();
    expect(await ask({ do: "stat", storing: { size: WAVE.length } })).toBeUndefined();
  });

  test("neither its bytes nor a name for it", async () => {
    await expect(ask({ do: "read", index: 0 })).rejects.toMatchObject(notThere);
    await expect(ask({ do: "rename", name: "x.js" })).rejects.toMatchObject(notThere);
  });

  test("nothing for a commit of bytes that were never sent", async () => {
    const commit = { do: "commit", name: "x", size: WAVE.length, upload: "from:ada" };
    await expect(ask(commit)).rejects.toMatchObject({ code: "BAD_FILE" });
    expect(await ask({ do: "stat" })).toBeUndefined();
    expect(String(await ada.files.getBytes(secret))).toBe(WAVE);
  });
});

describe("a call that names someone else's file", () => {
  const file = () => ({ path: "x.js", hash: secret });
  const bundle = async (more: object) => {
    const script = { path: "a.js", hash: await put(bo, "a.js", "var a;") };
    return { program: { path: "a.js", script, ...more } };
  };
  const launch = { program: "a.js", bench: "other" };

  test.each([
    ["data_measure", { dataFile: "x" }, () => ({ files: { dataFile: file() } })],
    ["data_export", { dataFile: "x" }, () => ({ files: { dataFile: file() } })],
    ["app_open_file", { dataFile: "x" }, () => ({ files: { dataFile: file() } })],
    ["session_replay", { file: "x" }, () => ({ files: { file: file() } })],
    ["debug_launch", launch, async () => ({ ...(await bundle({})), files: { dataFile: file() } })],
    ["debug_launch", launch, () => bundle({ script: file() })],
    ["debug_launch", launch, () => bundle({ sources: [file()] })],
    ["debug_resolve_source", { source: "a.js", line: 1 }, () => bundle({ map: file() })],
  ])("is refused: %s (%#)", async (operation, args, attach) => {
    const call = { operation, args, attached: await attach() };
    await expect(rawCall(stack, tokens.bo, call)).rejects.toMatchObject(notThere);
  });

  test("in a script's output shows that file to nobody", async () => {
    const program = await put(bo, "print.ajs", `Host.ReportOut("${secret}");`);
    await bo.call("debug_launch", { program, stopOnEntry: false });
    expect(await nameFor(bo, secret)).toBeUndefined();
    expect(await fileRequest(stack, tokens.other, { do: "stat", hash: secret })).toBeUndefined();
  });

  test("by way of the console's download is refused", async () => {
    const post = (path: string, body: object, headers = {}) =>
      request(`${stack.discovery.httpUrl}/api/${path}`, {
        method: "POST",
        headers: { "content-type": "application/json", ...headers },
        body: JSON.stringify(body),
      });
    const download = async (token: string) => {
      const { headers, body } = await post("sign-in", { token });
      const cookie = headers["set-cookie"][0].split(";")[0];
      const signedIn = { cookie, "x-scopebus-key": JSON.parse(body).key };
      return (await post("download", { file: secret }, signedIn)).body;
    };
    expect(await download(tokens.ada)).toBe(WAVE);
    expect(await download(tokens.cy)).toMatch(/BAD_FILE/);
  });
});

describe("a session on one bench", () => {
  let dataFile: string;
  let recording: Buffer;
  let exported: string;

  beforeAll(async () => {
    dataFile = await put(ada, "shown.csv", "t,a\n0,7\n1,8\n");
    const program = await put(ada, "shown.ajs", "var shown;");
    await ada.call("debug_launch", { bench: "local", program, dataFile, stopOnEntry: false });
    exported = (await ada.call("session_export", {})).handle;
    recording = await ada.files.getBytes(exported);
  });

  test("shows its files to those who see the bench, and to no one else", async () => {
    expect((await cy.call("data_measure", { dataFile })).channels[0].max).toBe(8);
    expect(await nameFor(cy, dataFile)).toBe("shown.csv");
    expect(await nameFor(bo, dataFile)).toBeUndefined();
    expect(await fileRequest(stack, tokens.other, { do: "stat", hash: dataFile })).toBeUndefined();
  });

  test("has an export that is its exporter's alone", async () => {
    expect(await nameFor(cy, exported)).toBeUndefined();
  });

  test("gives no files by a recording that names them and lacks them", async () => {
    const [first, ...rest] = gunzipSync(recording).toString("latin1").split("\n");
    const header = { ...JSON.parse(first), files: [], key: undefined, signature: undefined };
    const lines = [JSON.stringify(header), ...rest.slice(0, header.events), ""];
    const crafted = gzipSync(Buffer.from(lines.join("\n"), "latin1"));
    const { hash: file } = await bo.files.putBytes("crafted.scopebus", crafted);
    await expect(bo.call("session_replay", { file })).rejects.toMatchObject({
      code: "BAD_FILE",
      message: expect.stringMatching(/lacks the file/),
    });
    expect(await nameFor(bo, dataFile)).toBeUndefined();
  });

  test("gives its files to each user who brings its whole recording", async () => {
    await ada.call("session_replay", { file: exported });
    const { hash: file } = await bo.files.putBytes("given.scopebus", recording);
    await bo.call("session_replay", { file });
    expect((await bo.call("data_measure", { dataFile })).channels[0].max).toBe(8);
  });
});

test("a capture is for those who see its bench", async () => {
  const { dataFile } = await ada.call("device_capture", { bench: "local", mode: "force" });
  expect(await handleOf([await cy.files.getBytes(dataFile)])).toBe(dataFile);
  expect(await nameFor(bo, dataFile)).toBeUndefined();
});
