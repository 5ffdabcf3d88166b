import { Process } from "../../rigs/cli.js";
import { connectMcp } from "../../rigs/mcp.js";
import { round, sampleMs, type Figure } from "../harness.js";
import { launchLoop, stepLoop } from "../loop.js";
import { familyOf, memoryMiB } from "../processes.js";
import { startOurStack, type Both } from "./both.js";
import type { Peer } from "./peer.js";
import { STEPS } from "./steps.js";

function againstPeer(work: string, ours: number[], peer: Peer): Figure {
  const theirs = familyOf(peer.mcp.transport.pid);
  const ratio = (kind: "Rss" | "Pss") => memoryMiB(ours, kind) / memoryMiB(theirs, kind);
  const size = (pids: number[]) => `${round(memoryMiB(pids))} MiB in ${pids.length} processes`;
  return {
    work,
    measured: `${round(ratio("Rss"))} of the peer's RSS: ${size(ours)}, the peer ${size(theirs)}; by PSS, ${round(ratio("Pss"))}`,
    target: "two thirds of the peer's",
    met: ratio("Rss") <= 2 / 3,
  };
}

/** A Node that has loaded none of our code, only what any client of a server needs. */
async function emptyNodeMiB() {
  const code =
    'require("net"); require("crypto").randomUUID(); process.stdin.resume(); console.log("up")';
  const node = new Process(process.execPath, ["-e", code]);
  await node.waitFor(/up/);
  const size = memoryMiB([node.pid]);
  await node.kill();
  return size;
}

export async function memory({ stack, mcp, peer }: Both, on: string): Promise<Figure> {
  const nodes = [stack.process.pid, mcp.transport.pid];
  const ours = familyOf(...nodes);
  const figure = againstPeer(
    `Memory of all processes after those ${STEPS} steps: ${on}`,
    ours,
    peer,
  );
  if (figure.met) return figure;
  const leastMiB = memoryMiB(ours) - memoryMiB(nodes) + nodes.length * (await emptyNodeMiB());
  const least = round(leastMiB / memoryMiB(familyOf(peer.mcp.transport.pid)));
  return { ...figure, measured: `${figure.measured}. With our two Node processes empty, ${least}` };
}

/** An agent that connects over HTTP needs no `scopebus mcp`. */
export async function memoryOverHttp(peer: Peer, cwd: string, program: string): Promise<Figure> {
  const stack = await startOurStack(cwd);
  const mcp = await connectMcp(`${stack.discovery.httpUrl}/mcp`, stack.discovery.token);
  try {
    await mcp.client.listTools();
    await launchLoop(mcp, program, { engine: "debugpy" });
    // Each of our turns is followed by one of the peer's, as on stdio, so both get the same rests.
    for (let turn = 0; turn < 5; turn++) {
      await sampleMs(STEPS / 5, () => stepLoop(mcp));
      await sampleMs(STEPS / 5, () => peer.step());
    }
    return againstPeer("The same, with our agent on HTTP", familyOf(stack.process.pid), peer);
  } finally {
    await mcp.close();
    await stack.stop();
  }
}
