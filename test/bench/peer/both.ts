import { debugpy } from "../../adapter/rig.js";
import { startMcp } from "../../rigs/mcp.js";
import { startStack, type Stack } from "../../rigs/stack.js";
import { p50, round, type Figure } from "../harness.js";
import { Peer } from "./peer.js";

export interface Both {
  stack: Stack;
  mcp: Awaited<ReturnType<typeof startMcp>>;
  peer: Peer;
}

export const startOurStack = (cwd: string) =>
  startStack({ config: { adapters: { debugpy } }, roots: [cwd] });

/** As an agent does, it asks for the tools before it calls any. */
export async function startOurs(stack: Stack, cwd: string) {
  const mcp = await startMcp(stack, { cwd });
  await mcp.client.listTools();
  return mcp;
}

/** Both products, running and with nothing launched. */
export async function* withBoth(cwd: string, measure: (both: Both) => AsyncGenerator<Figure>) {
  const stack = await startOurStack(cwd);
  const [mcp, peer] = await Promise.all([startOurs(stack, cwd), Peer.start(cwd)]);
  try {
    yield* measure({ stack, mcp, peer });
  } finally {
    await Promise.all([mcp.close(), peer.close()]);
    await stack.stop();
  }
}

export function speedUp(work: string, ours: number[], theirs: number[], wanted: number): Figure {
  const ratio = p50(theirs) / p50(ours);
  return {
    work,
    measured: `${round(ratio)}x: ${round(p50(ours))} ms at p50, the peer ${round(p50(theirs))} ms`,
    target: wanted === 1 ? "faster than the peer" : `${wanted}x the peer`,
    met: ratio >= wanted,
  };
}
