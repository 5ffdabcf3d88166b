// The real containers. This needs a Docker engine, so only `npm run test:compose` runs it.
import {
  DockerComposeEnvironment,
  Wait,
  type StartedDockerComposeEnvironment,
} from "testcontainers";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { Client } from "../../services/client/index.js";
import { Process } from "../rigs/cli.js";
import { TempFolder } from "../rigs/temp.js";
import { LOOP, request } from "../stack/support.js";

const BUILD_MS = 900_000;

describe.each([
  ["one node", []],
  ["a cluster", ["cluster"]],
])("the containers, with %s", (_title, profiles) => {
  const project = `scopebus-test-${process.pid}-${profiles.length}`;
  const temp = new TempFolder();
  let lab: StartedDockerComposeEnvironment;
  let ca: string;

  beforeAll(async () => {
    lab = await new DockerComposeEnvironment(packageRoot, "docker-compose.yml")
      .withProjectName(project)
      .withProfiles(...profiles)
      .withBuild()
      .withStartupTimeout(BUILD_MS)
      .withDefaultWaitStrategy(Wait.forHealthCheck())
      .withWaitStrategy("init-1", Wait.forOneShotStartup())
      .withWaitStrategy("init-cluster-1", Wait.forOneShotStartup())
      .up();
    ca = (await lab.getContainer("broker-1").exec(["cat", "/var/lib/scopebus/tls/public/ca.pem"]))
      .stdout;
  }, BUILD_MS);

  afterAll(async () => {
    await lab?.down({ removeVolumes: true });
    temp.remove();
  }, BUILD_MS);

  test.each([7421, 7423, 7424])("are ready on the published port %i, over TLS", async (port) => {
    expect((await request(`https://localhost:${port}/readyz`, { ca })).status).toBe(200);
  });

  test(
    "let a new user debug a script on the virtual bench",
    async () => {
      const addUser = [
        "compose",
        "-p",
        project,
        "run",
        "--rm",
        "-T",
        "cli",
        "user",
        "add",
        "ada",
        "--role",
        "operator",
      ];
      const { stdout } = await new Process("docker", addUser, { cwd: packageRoot }).finish();
      const token = /^ey\S+$/m.exec(stdout)[0];
      const client = await Client.connect({
        url: "tls://localhost:7420",
        token,
        ca,
        label: "test",
      });
      try {
        await client.call("debug_launch", { program: temp.write("loop.ajs", LOOP) });
        expect((await client.call("debug_step_over", {})).frames[0].line).toBe(2);
      } finally {
        await client.close();
      }
    },
    BUILD_MS,
  );
});
