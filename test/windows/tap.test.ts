// A bench with no profile: the event tap, beside an adapter that drives the host program.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { describeWith } from "../rigs/needs.js";
import { windowsNode, windowsPath, wineStartMs } from "../rigs/wine.js";
import { classes, fixture, labPcNeeds } from "./rigs/lab-pc.js";
import { Lab } from "./rigs/lab.js";

/** The bench's way to NATS, which can be cut. */
async function startLink(natsUrl: string) {
  const sockets: Socket[] = [];
  let isCut = false;
  const server = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(Number(new URL(natsUrl).port), "127.0.0.1");
    for (const socket of [near, far])
      sockets.push(socket.setNoDelay().on("error", () => undefined));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `nats://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut() {
      isCut = true;
      for (const socket of sockets.splice(0)) socket.destroy();
    },
    mend: () => (isCut = false),
  };
}

describeWith(labPcNeeds, "the event tap", () => {
  let lab: Lab;
  let link: Awaited<ReturnType<typeof startLink>>;
  const follow = () => lab.follow({ bench: "win" });
  const tapped = (log: any) =>
    log
      .all("trace")
      .filter((t) => t.channel === "com")
      .map((t) => t.message);

  async function startTappedHost() {
    const log = await follow();
    const host = await lab.pc.startHost();
    await log.first(
      "trace",
      ({ message }) => message.state === "attached" && message.pid === host.pid,
    );
  }

  beforeAll(async () => {
    lab = await Lab.start();
    link = await startLink(lab.stack.discovery.natsUrl);
    const command = [windowsNode, fixture("com-adapter.mjs")].map(windowsPath);
    const config = {
      com: { tap: [classes.first] },
      adapters: { vendor: { command, preset: "iscope" } },
    };
    await lab.pc.startWorker(lab.stack, "win", config, link.url);
  }, wineStartMs);
  afterAll(async () => {
    link.cut();
    await lab.stop();
  });

  test("attaches only once someone else starts the program", async () => {
    expect(await lab.mcp.call("remote_host", { bench: "win" })).toMatchObject({ running: false });
    await startTappedHost();
    expect(lab.pc.hosts).toHaveLength(1);
  });

  test("logs each event raw, with blobs untouched", async () => {
    const log = await follow();
    const blob = Buffer.from([0x56, 0x4c, 0, 255, 128]);
    await lab.pc.host.fire("Stopped", "шаг", 7, blob, undefined, [true, [1]]);
    expect(await log.first("trace")).toEqual({
      channel: "com",
      message: {
        class: classes.first,
        dispid: 2,
        name: "Stopped",
        arguments: ["шаг", 7, { base64: blob.toString("base64") }, { empty: true }, [true, [1]]],
      },
    });
  });

  test("runs beside an adapter's session, whose form the dialog tools answer", async () => {
    const log = await follow();
    const program = lab.script(
      "Папка с пробелом/form.ajs",
      "var form = Host.CreateConfigure('Settings');",
      "form.AddItem('Name', 'nobody');",
      "if (form.Configure()) Host.ReportOut('Hello, ' + form.GetValue('Name'));",
    );
    const { modals } = await lab.mcp.call("debug_launch", {
      bench: "win",
      engine: "vendor",
      program,
      stopOnEntry: false,
    });
    const [{ hwnd, controls }] = modals;
    const { controlId } = controls.find(({ label }) => label === "Name");
    await lab.mcp.call("ui_modal_fill", { bench: "win", hwnd, controlId, text: "Ада" });
    await lab.mcp.call("ui_modal_click", { bench: "win", hwnd, controlId: 1 });
    expect(await lab.mcp.call("debug_wait_for_paused")).toMatchObject({
      state: "terminated",
      output: "Hello, Ада",
    });

    await log.first("trace", ({ message }) => message.name === "Finished");
    expect(tapped(log)).toContainEqual(
      expect.objectContaining({ name: "Output", arguments: ["Hello, Ада", "stdout"] }),
    );
    expect(lab.pc.host.calls[0][1]).toMatch(/^Z:\\.*\\form\.ajs$/);
  });

  test("events that fire before, while and after the link is cut all arrive, once and in order", async () => {
    const log = await follow();
    const numbers = Array.from({ length: 1500 }, (_, at) => String(at));
    const fire = (texts: string[]) =>
      Promise.all(texts.map((text) => lab.pc.host.fire("Output", text, "")));

    const underWay = fire(numbers.slice(0, 500));
    await log.first("trace");
    link.cut();
    await Promise.all([underWay, fire(numbers.slice(500, 1000))]);
    expect(tapped(log).length).toBeLessThanOrEqual(500);
    link.mend();
    await fire([...numbers.slice(1000), "last"]);

    await log.first("trace", ({ message }) => message.arguments[0] === "last");
    expect(tapped(log).map((event) => event.arguments[0])).toEqual([...numbers, "last"]);
  });

  test("follows the program through a restart", async () => {
    const log = await follow();
    await lab.pc.host.kill();
    await log.first("trace", ({ message }) => message.state === "detached");
    await startTappedHost();
    await lab.pc.host.fire("Started");
    await log.first("trace", ({ message }) => message.name === "Started");
  });
});
