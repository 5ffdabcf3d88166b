import { X509Certificate } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../../services/client/index.js";
import { connectDap } from "../rigs/dap.js";
import { Stack, startStack } from "../rigs/stack.js";
import { LOOP, request } from "../stack/support.js";

/** Its certificates stand for the user's own, from an authority that `stack` knows nothing of. */
const issuer = new Stack({});
const issued = (file: string) => join(issuer.home, "tls", file);
const read = (file: string) => readFileSync(issued(file), "utf8");
let stack: Stack;

beforeAll(async () => {
  await issuer.run(["init", "--name", "lab.test,192.0.2.7"]);
  const args = [
    "--tls-cert",
    issued("server/cert.pem"),
    "--tls-key",
    issued("server/key.pem"),
    "--ca",
    issued("public/ca.pem"),
  ];
  stack = await startStack({ args });
});
afterAll(() => Promise.all([stack.stop(), issuer.stop()]));

describe("a stack with a certificate", () => {
  test("serves NATS and DAP over TLS", async () => {
    expect(stack.discovery.natsUrl).toMatch(/^tls:/);
    const editor = await connectDap(stack, { ca: read("public/ca.pem") });
    await editor.begin("launch", {
      program: stack.temp.write("loop.ajs", LOOP),
      stopOnEntry: true,
    });
    expect((await editor.stopped()).line).toBe(1);
    editor.vanish();
  });

  test("serves HTTP over TLS only, to the names in the certificate", async () => {
    const { httpUrl, ca } = stack.discovery;
    const calling = (host: string) =>
      request(`${httpUrl}/metrics`, { ca, servername: "localhost", headers: { host } });
    expect((await calling("lab.test")).status).toBe(200);
    expect((await calling("192.0.2.7:7421")).status).toBe(200);
    expect((await calling("other.test")).status).toBe(403);
    await expect(request(`${httpUrl.replace("https", "http")}/healthz`)).rejects.toThrow();
  });

  test("tells a command that calls it without TLS to use it", async () => {
    const { httpUrl } = stack.discovery;
    const { stderr } = await stack.run(["health", httpUrl.replace("https", "http")]);
    expect(stderr).toContain(`use ${httpUrl}.`);
  });

  test("is refused at once by clients and workers that lack its authority", async () => {
    const { natsUrl: url, token } = stack.discovery;
    await expect(Client.connect({ url, token, label: "test" })).rejects.toMatchObject({
      code: "BROKER_UNAVAILABLE",
      message: expect.stringContaining("certificate"),
    });
    const env = {
      SCOPEBUS_HOME: stack.temp.at("bench"),
      SCOPEBUS_URL: url,
      SCOPEBUS_TOKEN: await stack.addBench("far"),
    };
    expect(await stack.run(["worker"], { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("CA certificate"),
    });
  });

  test("refuses a key that is not the certificate's", async () => {
    const { stderr } = await issuer.run([
      "up",
      "--tls-cert",
      issued("server/cert.pem"),
      "--tls-key",
      issued("authority/key.pem"),
    ]);
    expect(stderr).toMatch(/cannot be used[^]*its own unencrypted PEM key/);
  });
});

describe("scopebus init", () => {
  const keyOf = (file: string) => readFileSync(join(issuer.home, "keys", file), "utf8");

  test("makes a certificate for the names given, signed by the lab's authority", () => {
    const [certificate, authority] = ["server/cert.pem", "public/ca.pem"].map(
      (file) => new X509Certificate(read(file)),
    );
    expect(certificate.verify(authority.publicKey)).toBe(true);
    expect([authority.ca, certificate.ca]).toEqual([true, false]);
    expect(certificate.subjectAltName).toBe(
      "DNS:lab.test, IP Address:192.0.2.7, DNS:localhost, IP Address:127.0.0.1",
    );
    expect(statSync(issued("authority/key.pem")).mode & 0o777).toBe(0o600);
  });

  test("run again, changes only what a new name needs", async () => {
    const state = () => [keyOf("owner/token"), read("public/ca.pem"), read("server/cert.pem")];
    const before = state();
    expect((await issuer.run(["init"])).stdout).toMatch(/^Kept[^]*tls:\/\/lab\.test:7420/);
    expect(state()).toEqual(before);

    await issuer.run(["init", "--name", "new.test"]);
    expect(state().slice(0, 2)).toEqual(before.slice(0, 2));
    expect(new X509Certificate(state()[2]).subjectAltName).toMatch(/^DNS:new\.test, DNS:lab\.test/);
  });

  test("advises an `up` with no bench, at the address that it printed", async () => {
    const [cert, key, ca] = ["server/cert.pem", "server/key.pem", "public/ca.pem"].map(issued);
    const own = ["--tls-cert", cert, "--tls-key", key, "--ca", ca];
    const { stdout } = await stack.run(["init", "--port", "8420", ...own], {
      env: { SCOPEBUS_HOME: stack.temp.at("advised") },
    });
    expect(stdout).toContain(` up --host 0.0.0.0 --port 8420 --no-bench ${own.join(" ")}\n`);
  });

  test.each([3, 8, 10, 12])(
    "that is killed before its write number %i is finished by the next",
    async (write) => {
      const killer = `
      import fs from "node:fs";
      import { syncBuiltinESMExports } from "node:module";
      const { renameSync } = fs;
      let writes = 0;
      fs.renameSync = (...paths) =>
        ++writes === ${write} ? process.kill(process.pid, "SIGKILL") : renameSync(...paths);
      syncBuiltinESMExports();`;
      const home = stack.temp.at(`killed-${write}`);
      const NODE_OPTIONS = `--import=${stack.temp.write("killer.mjs", killer)}`;
      const init = (env = {}) =>
        stack.run(["init", "--cluster", "a,b,c"], { env: { SCOPEBUS_HOME: home, ...env } });
      expect([(await init({ NODE_OPTIONS })).code, (await init()).code]).toEqual([null, 0]);

      const { stdout } = await stack.run(["doctor"], { env: { SCOPEBUS_HOME: home } });
      expect(stdout).toMatch(/ok +The lab's keys are whole.\nok +The TLS certificate ends/);
      const files = readdirSync(home, { recursive: true, encoding: "utf8" });
      expect(files).toContain("keys/broker/store.json");
      expect(files.filter((name) => name.endsWith(".tmp"))).toEqual([]);
    },
  );

  test("does not make a cluster of a home whose store the cluster would discard", async () => {
    expect((await stack.run(["init", "--cluster", "a,b,c"])).stderr).toContain("would discard");
  });

  test("gives no two labs the same secret", () => {
    expect(keyOf("broker/credentials.json")).not.toBe(
      readFileSync(join(stack.home, "keys/broker/credentials.json"), "utf8"),
    );
  });

  test.each([
    [["--name", "https://lab.test"], /not a host's name/],
    [["--cluster", "a,b"], /three nodes/],
  ])("refuses %j", async (args, why) => {
    expect(await issuer.run(["init", ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(why),
    });
  });
});
