import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { encodeDap } from "../../protocols/wire/dap-framing.js";
import { silentLogger } from "../../protocols/runtime/logger.js";
import { openDapService } from "../../services/dap/index.js";
import { connectDap, DapClient } from "../rigs/dap.js";
import { refusal, useLab } from "./lab.js";

const lab = useLab();

async function raw(port = lab.stack.discovery.dapPort) {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true });
  await once(socket, "connect");
  return { socket, editor: lab.track(new DapClient(socket, socket, lab.stack.discovery.token)) };
}

/** Runs `mischief` while another editor is at a stop, which must then still be able to step. */
async function besideABystander(mischief: () => Promise<void>) {
  const bystander = await lab.launch({ program: lab.peak, stopOnEntry: true });
  await bystander.stopped();
  await mischief();
  expect((await bystander.step("next")).line).toBe(10);
}

describe("tokens", () => {
  test("TCP needs a good one", async () => {
    const good = lab.stack.discovery.token;
    for (const token of [undefined, "", "nonsense", `${good.slice(0, -8)}AAAAAAAA`]) {
      const editor = await lab.editor();
      await expect(editor.begin("launch", { program: lab.peak, token })).rejects.toMatchObject(
        refusal("UNAUTHENTICATED"),
      );
      await expect(editor.breakAt(lab.peak, [1])).rejects.toMatchObject(
        refusal("INVALID_ARGUMENT"),
      );
    }
  });

  test("an editor is put out when its token is revoked", async () => {
    const { agent, sessionId } = await lab.paused();
    const editor = await lab.attach({ sessionId }, {}, await lab.stack.addUser("leaver", "viewer"));
    await editor.stopped();
    await agent.call("user_revoke", { name: "leaver" });
    await editor.take("terminated");
    expect(editor.output("important")).toContain("UNAUTHENTICATED");
  });

  test("a connection that shows none in time is closed", async () => {
    const gateway = { url: lab.stack.discovery.natsUrl, roots: [], logger: silentLogger };
    const server = createServer(openDapService(gateway, 50).accept).listen(0, "127.0.0.1");
    await once(server, "listening");
    const { editor } = await raw((server.address() as AddressInfo).port);
    expect(await editor.gone).toBe(false);
    server.close();
  });
});

describe("scopebus serve dap", () => {
  const serve = ["serve", "dap", "--port", "0", "--health-port", "0"];

  test("will not listen off loopback without TLS", async () => {
    const refused = await lab.stack.run([...serve, "--host", "0.0.0.0"]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("needs TLS") });
  });

  test("a session over TLS sends nothing in the clear", async () => {
    const tls = (file) => lab.stack.temp.at("lab/tls", file);
    await lab.stack.run(["init", "--name", "localhost"], {
      env: { SCOPEBUS_HOME: lab.stack.temp.at("lab") },
    });
    const keys = ["--tls-cert", tls("server/cert.pem"), "--tls-key", tls("server/key.pem")];
    const gateway = lab.stack.spawn([...serve, ...keys, "--root", lab.stack.temp.path]);
    const port = Number((await gateway.waitFor(/"dapPort":(\d+)/))[1]);

    const plain = connect(port, "127.0.0.1").on("error", () => undefined);
    expect(
      await text(plain.end(encodeDap({ seq: 1, type: "request", command: "initialize" }))),
    ).not.toContain("response");

    const ca = readFileSync(tls("public/ca.pem"), "utf8");
    const editor = lab.track(await connectDap(lab.stack, { port, ca }));
    await editor.begin("launch", { program: lab.peak }, { [lab.peak]: [5] });
    expect((await editor.stopped()).line).toBe(5);

    await gateway.stop();
    expect(await lab.latest()).toMatchObject({ state: "paused", controller: null });
  });
});

describe("a faulty client harms only itself", () => {
  test.each([
    ["no header", "{}\r\n\r\n", "INVALID_ARGUMENT"],
    ["an HTTP request", "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n[]", "INVALID_ARGUMENT"],
    ["a body that is not JSON", "Content-Length: 3\r\n\r\n{{{", "INVALID_ARGUMENT"],
    ["a negative length", "Content-Length: -5\r\n\r\n", "INVALID_ARGUMENT"],
    ["a huge length", "Content-Length: 99999999999\r\n\r\n", "TOO_LARGE"],
  ])("%s", (_, bytes, code) =>
    besideABystander(async () => {
      const { socket, editor } = await raw();
      socket.write(bytes);
      await editor.gone;
      expect(editor.output()).toContain(code);
    }),
  );

  test("a message that is split inside a character is read whole", async () => {
    const { socket, editor } = await raw();
    await editor.begin("launch", { program: lab.peak, stopOnEntry: true });
    await editor.stopped();
    const request = { seq: 900, type: "request", command: "evaluate" };
    const bytes = encodeDap({ ...request, arguments: { expression: "top = 'Ж€'" } });
    const cut = bytes.indexOf("€") + 1;
    // The answer to the request before it shows that the first half has arrived by itself.
    socket.write(
      Buffer.concat([encodeDap({ ...request, command: "threads" }), bytes.subarray(0, cut)]),
    );
    await once(socket, "data");
    socket.write(bytes.subarray(cut));
    expect(await editor.type("top")).toBe('"Ж€"');
  });

  test("unknown, malformed and untimely requests are refused one by one", async () => {
    const { editor } = await raw();
    editor.sendRaw({ type: "response" });
    editor.sendRaw({ type: "request", command: 5 });
    const refused = (command, args, code) =>
      expect(editor.ask(command, args)).rejects.toMatchObject(refusal(code));
    await refused("attach", {}, "INVALID_ARGUMENT");
    await editor.initialize();
    await refused("readMemory", {}, "UNSUPPORTED");
    await refused("constructor", {}, "UNSUPPORTED");
    await refused("scopes", { frameId: "top" }, "INVALID_ARGUMENT");
    await refused("next", { threadId: 1 }, "NO_SESSION");
    await editor.begin("launch", { program: lab.peak, stopOnEntry: true });
    await refused("launch", { program: lab.peak }, "INVALID_ARGUMENT");
    expect((await editor.stopped()).reason).toBe("entry");
  });

  test("one that never reads loses control with its connection", () =>
    besideABystander(async () => {
      const program = lab.write("long.ajs", `var a = 1; //${"x".repeat(400_000)}`);
      const { agent, sessionId } = await lab.paused(program);
      const { socket, editor } = await raw();
      await editor.begin("attach", { sessionId, control: true });
      await editor.stopped();
      socket.pause();

      const handedBack = new Promise((resolve) => {
        const onEvent = ({ type, data }) =>
          type === "control.changed" && data.to === agent.id && resolve(true);
        void agent.watchSession(sessionId, { after: 0, onEvent });
      });
      const request = {
        type: "request",
        command: "source",
        arguments: { source: { path: program } },
      };
      for (let seq = 100; seq < 220; seq++) editor.sendRaw({ ...request, seq });
      expect(await handedBack).toBe(true);
    }));

  test("one that reads slowly gets a count of missed output in place of holding up the script", async () => {
    const program = lab.write(
      "loud.ajs",
      "var line = new Array(8000).join('x') + '\\n';",
      "for (var i = 0; i < 2500; i++) Host.ReportOut(line);",
    );
    const { agent, sessionId } = await lab.paused(program);
    const { socket, editor } = await raw();
    await editor.begin("attach", { sessionId });
    await editor.stopped();
    socket.pause();
    expect((await agent.call("debug_continue", {})).state).toBe("terminated");
    socket.resume();
    await editor.take("terminated");
    const [, missed] = /(\d+) pieces of output came faster/.exec(editor.output("console"));
    expect(editor.output("stdout").length / 8000 + Number(missed)).toBe(2500);
  });
});
