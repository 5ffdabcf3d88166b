// A server, a lab PC and a laptop, each with its own network and files, talking only over TLS.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { cleanEnv, cliPath, type Process } from "../rigs/cli.js";
import { Mcp } from "../rigs/mcp.js";
import { describeWith, shared, sharedFile, which } from "../rigs/needs.js";
import { namespaces, Network, type Machine } from "../rigs/network.js";

const WAVEFORM = "waveforms/picoscope-engine-start-battery.csv";

describeWith([...namespaces, shared(WAVEFORM)], "a lab on three machines", () => {
  const network = new Network();
  // The same path on each machine, with different files there.
  const disk = `${network.root}/disk`;
  const env = { SCOPEBUS_HOME: `${disk}/home` };
  let server: Machine, pc: Machine, laptop: Machine;
  let worker: Process;

  const start = (machine: Machine, ...args: string[]) => machine.scopebus(args, env, disk);
  const run = (machine: Machine, ...args: string[]) => start(machine, ...args).finish();

  beforeAll(async () => {
    const add = (name: string) => network.add([`${name}.test`], [{ volume: name, at: "/disk" }]);
    [server, pc, laptop] = [await add("server"), await add("pc"), await add("laptop")];
    cpSync(join(packageRoot, "examples/battery"), join(network.volume("laptop"), "battery"), {
      recursive: true,
    });
    cpSync(sharedFile(WAVEFORM), join(network.volume("laptop"), "start.csv"));

    await run(server, "init", "--name", "server.test");
    await start(server, "up", "--host", "0.0.0.0", "--no-bench").waitFor(
      /NATS +tls:\/\/server\.test:7420/,
    );
  });
  afterAll(() => network.stop());

  test("a bench joins with one command on each side, without opening a port", async () => {
    const [, invitation] = /scopebus worker --join (\S+)/.exec(
      (await run(server, "bench", "add", "pc")).stderr,
    );
    worker = start(pc, "worker", "--join", invitation);
    await worker.waitFor(/"msg":"ready"/);
    expect((await run(server, "status")).stdout).toMatch(/Bench +pc, online/);
    expect(await pc.spawn([which("ss"), "-Hltun"]).finish()).toMatchObject({ code: 0, stdout: "" });
  });

  test("a user signs in with a code that the admin approves", async () => {
    await run(server, "user", "add", "ada", "--role", "operator", "--bench", "pc");
    cpSync(
      join(network.volume("server"), "home/tls/public/ca.pem"),
      join(network.volume("laptop"), "ca.pem"),
    );
    const login = start(laptop, "login", "server.test:7421", "--ca", "ca.pem");
    const [, code] = await login.waitFor(/scopebus approve (\S+)/);
    expect((await run(server, "approve", code, "--user", "ada")).stdout).toContain(
      `(${laptop.address})`,
    );
    await login.waitFor(/Signed in to tls:\/\/server\.test:7420 as ada/);
  });

  test("their agent debugs a script that only the laptop has, on the bench", async () => {
    const args = laptop.entering([process.execPath, cliPath, "mcp"], disk);
    const agent = new Mcp(
      new StdioClientTransport({ command: "nsenter", args, env: cleanEnv(env) }),
    );
    await agent.client.connect(agent.transport);
    try {
      const program = "battery/src/battery.ts";
      const breakpoints = [{ source: program, lines: [19] }];
      const { sessionId, modals } = await agent.call("debug_launch", {
        program,
        dataFile: "start.csv",
        breakpoints,
      });
      expect(sessionId).toMatch(/^pc-/);
      await agent.call("ui_modal_click", { hwnd: modals[0].hwnd, controlId: 1 });
      const stop = await agent.call("debug_wait_for_paused");
      expect(stop.frames[0]).toMatchObject({
        source: `${disk}/${program}`,
        line: 19,
        sourceOrigin: "mapped",
      });
      expect(stop.locals).toContainEqual(
        expect.objectContaining({ name: "count", value: "13000" }),
      );
      expect((await agent.call("debug_step_out")).frames[0].name).toBe("main");
      expect((await agent.call("debug_continue")).state).toBe("terminated");
      expect((await agent.call("analyzer_results")).report).toContain("Lowest voltage 6.160667 V");
    } finally {
      await agent.close();
    }
    for (const machine of [server, pc])
      expect((await machine.spawn(["test", "-e", `${disk}/start.csv`]).finish()).code).toBe(1);
  });

  test("the bench starts again with no arguments", async () => {
    expect(await worker.stop()).toBe(0);
    await start(pc, "worker").waitFor(/"bench":"pc","msg":"ready"/);
  });

  test("the server is not trusted at an address that its certificate lacks", async () => {
    const { stdout } = await run(
      laptop,
      "call",
      "whoami",
      "--url",
      `tls://${server.address}:7420`,
      "--ca",
      "ca.pem",
      "--token",
      readFileSync(join(network.volume("server"), "home/keys/owner/token"), "utf8"),
    );
    expect(JSON.parse(stdout).error.message).toMatch(/does not match certificate/);
  });

  test("off loopback a service needs TLS, unless it is told --insecure", async () => {
    expect((await run(laptop, "serve", "mcp", "--host", "0.0.0.0")).stderr).toContain("needs TLS");
    await start(laptop, "serve", "mcp", "--host", "0.0.0.0", "--insecure").waitFor(/"msg":"ready"/);
    expect((await run(pc, "health", "http://laptop.test:7423")).code).toBe(0);
  });
});
