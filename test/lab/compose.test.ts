import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { openInvitation } from "../../services/stack/invitation.js";
import { composeServices, composeTool, IMAGE_HOME, PlainCompose } from "../rigs/compose.js";
import { describeWith, program } from "../rigs/needs.js";
import { namespaces } from "../rigs/network.js";
import { jsonLines, LOOP } from "../stack/support.js";

const PARTS = ["audit", "bench", "broker", "console", "dap", "mcp"];
const START_MS = 180_000;
const toRun = [composeTool, program("wget", "apt install wget"), ...namespaces];

describeWith([composeTool], "docker-compose.yml", () => {
  const dockerfile = readFileSync(join(packageRoot, "Dockerfile"), "utf8");
  let services: [string, any][];
  beforeAll(() => (services = Object.entries(composeServices(["cluster", "tools"]))));
  const holding = (volume: string) =>
    services.flatMap(([name, { volumes }]) =>
      volumes.some(({ source }) => source === volume) && !/^init/.test(name) ? name : [],
    );

  test("has a container for each part and cluster node", () => {
    expect(Object.keys(composeServices([])).sort()).toEqual([...PARTS, "init", "nats-1"].sort());
    expect(holding("keys-nats")).toEqual(["nats-1", "nats-2", "nats-3"]);
  });

  test("runs each container unprivileged, with a health check if it keeps running", () => {
    expect(dockerfile).toMatch(/^USER 1000:1000$/m);
    for (const [name, { user, read_only, restart, healthcheck }] of services) {
      expect({ name, user, read_only, checked: !!healthcheck }).toEqual({
        name,
        user: "1000:1000",
        read_only: true,
        checked: !!restart,
      });
    }
  });

  test("a secret reaches only the part that needs it", () => {
    const secrets = ["keys-broker", "keys-audit", "keys-local", "keys-owner", "tls-authority"];
    expect(secrets.map(holding)).toEqual([["broker"], ["audit"], ["bench"], ["cli"], []]);
    expect(holding("tls-server")).not.toContain("bench");
    const variables = services.flatMap(([, { environment = {} }]) => Object.keys(environment));
    expect(variables.filter((name) => /(TOKEN|KEY|PASSWORD|SECRET)$/.test(name))).toEqual([]);
  });

  test("mounts volumes only on folders that the image has made for its user", () => {
    expect(dockerfile).toContain(`SCOPEBUS_HOME=${IMAGE_HOME}`);
    const made = /mkdir -p ([^&]*)/
      .exec(dockerfile)[1]
      .split(/[\s\\]+/)
      .map((folder) => (folder.startsWith("/") ? folder : `${IMAGE_HOME}/${folder}`));
    const targets = services.flatMap(([, { volumes }]) => volumes.map(({ target }) => target));
    expect(targets.filter((target) => !made.includes(target))).toEqual([]);
  });
});

async function launchOn(lab: PlainCompose) {
  writeFileSync(join(lab.network.volume("files"), "loop.ajs"), LOOP);
  return JSON.parse(
    (await lab.cli("call", "debug_launch", "--program", "/srv/files/loop.ajs")).stdout,
  );
}

describeWith(toRun, "its services, as plain processes", () => {
  let lab: PlainCompose;
  beforeAll(() => (lab = new PlainCompose()).up(), START_MS);
  afterAll(() => lab.network.stop());

  test("debug a script on the virtual bench, with every write synced", async () => {
    expect(await launchOn(lab)).toMatchObject({
      state: "paused",
      sessionId: expect.stringMatching(/^local-/),
    });
    expect(readFileSync(join(lab.network.volume("keys-nats"), "nats.conf"), "utf8")).toContain(
      "sync_interval: always",
    );
  });

  test("sign an export with a key that the command line's container knows", async () => {
    const file = "/srv/files/loop.scopebus";
    await lab.cli("export", (await launchOn(lab)).sessionId, file);
    expect((await lab.cli("audit", "verify", file)).stdout).toContain("signed by this home's lab");
  });

  test("invite a user to the lab's public address", async () => {
    const [, invitation] = /--join (\S+)/.exec(
      (await lab.cli("user", "add", "ada", "--role", "admin")).stderr,
    );
    expect(openInvitation(invitation)).toMatchObject({
      url: "tls://lab.test:7420",
      ca: expect.stringContaining("CERTIFICATE"),
    });
  });

  test("report the audit service's lag", async () => {
    const ca = join(lab.network.root, IMAGE_HOME, "tls/public/ca.pem");
    const { stdout } = await lab
      .exec("audit", ["wget", "-qO-", `--ca-certificate=${ca}`, "https://localhost:7426/metrics"])
      .finish();
    expect(stdout).toMatch(/^scopebus_audit_lag_events \d+$/m);
  });

  test("each stop cleanly on SIGTERM, having logged only JSON and no error", async () => {
    for (const name of PARTS) {
      const part = lab.processes.get(name);
      expect([name, await part.stop()]).toEqual([name, 0]);
      expect(jsonLines(part.stderr).filter(({ level }) => level === "error")).toEqual([]);
    }
  });
});

describeWith(toRun, "its cluster profile, as plain processes", () => {
  let lab: PlainCompose;
  beforeAll(() => (lab = new PlainCompose(["cluster"])).up(["bench"]), START_MS);
  afterAll(() => lab.network.stop());

  test("keeps a session on all three nodes", async () => {
    const { sessionId } = await launchOn(lab);
    for (const node of ["nats-1", "nats-2", "nats-3"]) {
      const { stdout } = await lab
        .exec(node, ["wget", "-qO-", "http://127.0.0.1:8222/jsz?streams=1&config=1"])
        .finish();
      const streams = JSON.parse(stdout).account_details.flatMap(
        ({ stream_detail = [] }) => stream_detail,
      );
      expect(streams.find(({ name }) => name === "LOG").config.num_replicas).toBe(3);
    }
    expect((await lab.cli("status")).stdout).toContain(sessionId);
  });
});
