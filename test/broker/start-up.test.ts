import { setTimeout as delay } from "node:timers/promises";
import { streams } from "../../protocols/wire/streams.js";
import { labWithHistory, type Lab } from "../bench/history.js";
import { launchLoop, stepLoop, writeLoop } from "../bench/loop.js";
import { LinkProxy } from "../rigs/proxy.js";

let lab: Lab;
let link: LinkProxy;

afterAll(async () => {
  await lab?.close();
  await link?.close();
});

async function benchIsCheckpointed() {
  const { streams: manager } = await (await lab.deployment.store()).jetstreamManager();
  const last = () => manager.getMessage(streams.index.name, { last_by_subj: "index.bench.local" });
  while (!(await last().catch(() => undefined))) await delay(50);
}

test("a broker that starts reads only the sessions that are live", async () => {
  lab = await labWithHistory(Array(200).fill(20));
  const { deployment, mcp, sessionIds } = lab;
  const { sessionId } = await launchLoop(mcp, writeLoop(deployment.temp));
  await benchIsCheckpointed();
  await deployment.brokers[0].kill();

  let read = "";
  link = await LinkProxy.to(deployment.url);
  link.cutOn = (text, direction) => {
    if (direction === "down") read += text;
    return false;
  };
  await deployment.command(["serve", "broker", "--port", "0"], { SCOPEBUS_URL: link.url }).start();
  await stepLoop(mcp);
  const wasRead = (id: string) => read.includes(id);
  expect(wasRead(`"subject":"log.session.${sessionId}","seq":1,`)).toBe(true);
  expect(sessionIds.filter(wasRead)).toEqual([]);

  const ended = await mcp.call("debug_current_state", { sessionId: sessionIds[0] });
  expect(ended).toMatchObject({ state: "terminated", reason: "disconnected" });
  expect(sessionIds.filter(wasRead)).toEqual([sessionIds[0]]);
}, 120_000);
