import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { runCli } from "../rigs/cli.js";
import { Deployment } from "../rigs/deployment.js";
import { eventually } from "../audit/rig.js";

test("one node's backup, restored into a cluster, is kept on all three", async () => {
  const lab = new Deployment({ nodes: 3 });
  try {
    const archive = `${packageRoot}/test/fixtures/earlier-servers/nats-2.10.tar.gz`;
    execFileSync("tar", ["-xzf", archive, "-C", lab.temp.path, "--exclude", "home/store"]);
    await lab.startNodes();
    const store = await lab.store();
    const manager = await store.jetstreamManager({ checkAPI: false, timeout: 500 });
    // A cluster takes connections before it has chosen its leader.
    await eventually(() =>
      manager.streams
        .names()
        .next()
        .catch(() => false),
    );

    const env = { ...lab.env, SCOPEBUS_HOME: lab.temp.at("empty") };
    expect(
      await runCli(["restore", lab.temp.at("backup"), "--url", lab.url], { env }),
    ).toMatchObject({ code: 0, stderr: "" });
    await lab.addBroker().start();

    const streams = await (await store.jetstreamManager()).streams.list().next();
    expect(streams.map(({ config }) => config.num_replicas)).toEqual([3, 3, 3]);
    const { events } = JSON.parse(readFileSync(lab.temp.at("events.json"), "utf8"));
    const client = await lab.connect("reader");
    const [{ sessionId }] = (await client.call("session_list", {})).sessions;
    expect((await client.call("session_events", { sessionId, limit: 1000 })).events).toEqual(
      events,
    );
  } finally {
    await lab.stop();
  }
});
