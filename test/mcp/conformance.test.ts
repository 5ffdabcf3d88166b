import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, request as httpRequest, type Server } from "node:http";
import { join } from "node:path";
import { packageRoot } from "../../protocols/runtime/installation.js";
import { Process } from "../rigs/cli.js";
import { describeWith } from "../rigs/needs.js";
import { startStack, type Stack } from "../rigs/stack.js";

const bin = (name: string) => join(packageRoot, ".cache/conformance/node_modules/.bin", name);
const suite = {
  what: "@modelcontextprotocol/conformance",
  present: existsSync(bin("conformance")),
  install: "sh .ci/setup/mcp.sh",
};

/** The others call tools, prompts and resources that only the suite's sample server has. */
const GENERIC_SCENARIOS = [
  "server-initialize",
  "ping",
  "logging-set-level",
  "completion-complete",
  "tools-list",
  "resources-list",
  "prompts-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

describeWith([suite], "MCP conformance", () => {
  let stack: Stack;
  let relay: Server;

  beforeAll(async () => {
    stack = await startStack();
    const { httpUrl, token } = stack.discovery;
    // The suite cannot send a token. This adds one, and passes on all else, Host and Origin too.
    relay = createServer((request, response) => {
      const headers = { ...request.headers, authorization: `Bearer ${token}` };
      const onward = httpRequest(
        httpUrl + request.url,
        { method: request.method, headers },
        (reply) => {
          response.writeHead(reply.statusCode, reply.headers).flushHeaders();
          reply.pipe(response);
        },
      );
      request.pipe(onward).on("error", () => response.destroy());
      response.on("close", () => onward.destroy());
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
  });
  afterAll(async () => {
    relay?.close().closeAllConnections();
    await stack?.stop();
  });

  test.each(GENERIC_SCENARIOS)("%s", async (scenario) => {
    const url = `http://127.0.0.1:${relay.address().port}/mcp`;
    const args = [bin("conformance"), "server", "--url", url, "--scenario", scenario];
    const run = await new Process(bin("node"), args, { cwd: stack.temp.path }).finish();
    expect(run).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Passed: ([1-9])\/\1, 0 failed, 0 warnings/),
    });
  });
});
