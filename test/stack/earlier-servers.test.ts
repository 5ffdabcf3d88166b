import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { Deployment } from "../rigs/deployment.js";
import { startStack, type Stack } from "../rigs/stack.js";

const ways = {
  store: async (stack: Stack) => renameSync(stack.temp.at("home"), stack.home),
  backup: async (stack: Stack) =>
    expect(await stack.run(["restore", "backup"])).toMatchObject({ code: 0 }),
};

describe.each(["2.9", "2.10"])("written on nats-server %s", (version) => {
  test.each(Object.keys(ways))("a %s goes on from where it was left", async (way) => {
    const archive = `${packageRoot}/test/fixtures/earlier-servers/nats-${version}.tar.gz`;
    const stack = await startStack({
      prepare(next) {
        execFileSync("tar", ["-xzf", archive, "-C", next.temp.path]);
        return ways[way](next);
      },
    });
    try {
      const client = await stack.connect();
      const { sessions } = await client.call("session_list", {});
      expect(sessions.map(({ reason }) => reason)).toEqual(["exited", "exited"]);
      const { sessionId } = sessions[0];
      expect((await client.call("session_events", { sessionId, limit: 1000 })).events).toEqual(
        JSON.parse(readFileSync(stack.temp.at("events.json"), "utf8")).events,
      );
      const { dataFile } = await client.call("session_describe", { sessionId });
      expect(Buffer.from(await client.files.getBytes(dataFile.hash))).toEqual(
        readFileSync(stack.temp.at("wave.csv")),
      );
      expect((await stack.run(["user", "list"])).stdout).toMatch(/gone\s+viewer.*revoked/);
      const program = stack.temp.write("new.ajs", "var a = 1;");
      expect((await client.call("debug_launch", { program })).state).toBe("paused");
      expect(await stack.run(["audit", "verify"])).toMatchObject({ code: 0 });
    } finally {
      await stack.stop();
    }
  });
});

describe("serve broker", () => {
  let lab: Deployment;
  beforeEach(() => (lab = new Deployment()).startNodes());
  afterEach(() => lab.stop());

  test("refuses a server that cannot sync", async () => {
    const old = await announcing("2.9.10", lab.hosts[0]);
    const broker = lab.command(["serve", "broker", "--port", "0", "--url", old.url]);
    await expect(broker.start().finally(old.close)).rejects.toThrow(
      /2\.9\.10 never syncs.*SETUP_FAILED/,
    );
  });

  test("refuses a configuration that was written for such a server", async () => {
    const text = lab.key("nats/nats.conf").replace("sync_interval: always", "");
    writeFileSync(`${lab.home}/keys/nats/nats.conf`, text);
    await expect(lab.addBroker().start()).rejects.toThrow(/sync every write[^]*scopebus init/);
  });
});

/** A relay to the server at `host`, which gives another version wherever the server gives its own. */
async function announcing(version: string, host: string) {
  const relay = createServer((client) => {
    const server = connect(7420, host);
    client.pipe(server).on("data", (bytes) => {
      const text = bytes.toString("latin1").replace(/^(INFO .*"version":")[^"]+/m, `$1${version}`);
      client.write(text, "latin1");
    });
    client.on("error", () => server.destroy());
    server.on("error", () => client.destroy());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const { port } = relay.address() as AddressInfo;
  return { url: `nats://127.0.0.1:${port}`, close: () => void relay.close() };
}
