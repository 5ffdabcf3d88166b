// scopebus and the peer side by side, on the same programs, through the same MCP client.
import { spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { debugpy, needsDebugpy } from "../adapter/rig.js";
import { startMcp } from "../rigs/mcp.js";
import { Stack, startStack } from "../rigs/stack.js";
import { TempFolder } from "../rigs/temp.js";
import { byTurns, p50, round, timeMs, type Benchmark, type Figure } from "./harness.js";
import { launchLoop, python, stepLoop, writeLoop } from "./loop.js";
import { installPeer, Peer, PEER_STALL_MS, type Job } from "./peer.js";
import { familyOf, memoryMiB } from "./processes.js";

const STARTS = 3;
const STEPS = 100;
/** Between timed starts, for what the last one left to end or settle. */
const REST_MS = 400;

function speedUp(work: string, ours: number[], theirs: number[], wanted: number): Figure {
  const ratio = p50(theirs) / p50(ours);
  return {
    work,
    measured: `${round(ratio)}x: ${round(p50(ours))} ms at p50, the peer ${round(p50(theirs))} ms`,
    target: wanted === 1 ? "faster than the peer" : `${wanted}x the peer`,
    met: ratio >= wanted,
  };
}

/** The peer's stalls come from a race, which a given machine may never lose, so they are let off. */
function startSpeedUp(work: string, ours: number[], theirs: number[], wanted: number): Figure {
  const stalls = theirs.filter((ms) => ms > PEER_STALL_MS).length;
  const unstalled = theirs.map((ms) => (ms > PEER_STALL_MS ? ms - PEER_STALL_MS : ms));
  const figure = speedUp(work, ours, unstalled, wanted);
  const note =
    stalls > 0 ? ` (not counting a 12 s stall in ${stalls} of its ${theirs.length})` : "";
  return { ...figure, measured: `${figure.measured}${note}; our first, ${round(ours[0])} ms` };
}

async function afterRestMs(work: () => unknown) {
  await delay(REST_MS);
  return timeMs(work);
}

/** As an agent does, it asks for the tools before it calls any. */
async function startOurs(stack: Stack, cwd: string) {
  const mcp = await startMcp(stack, { cwd });
  await mcp.client.listTools();
  return mcp;
}

/** In an empty home, so it makes its keys and its store as well. */
async function ourColdStartMs(job: Job, cwd: string) {
  const stack = new Stack({});
  let mcp: Both["mcp"];
  try {
    return await afterRestMs(async () =>
      launchLoop((mcp = await startOurs(stack, cwd)), job.program),
    );
  } finally {
    await mcp?.close();
    await stack.stop();
  }
}

async function peersColdStartMs(job: Job, cwd: string) {
  let peer: Peer;
  try {
    return await afterRestMs(async () => (peer = await Peer.start(cwd)).launch(job));
  } finally {
    await peer?.close();
  }
}

async function* coldStarts(job: Job, cwd: string): AsyncGenerator<Figure> {
  const [ours, theirs] = [[], []] as number[][];
  while (ours.length < STARTS) {
    ours.push(await ourColdStartMs(job, cwd));
    theirs.push(await peersColdStartMs(job, cwd));
  }
  yield startSpeedUp(
    "Spawn of the MCP server to first breakpoint, nothing running",
    ours,
    theirs,
    1,
  );
}

/** Both products, running and with nothing launched. */
async function* withBoth(cwd: string, measure: (both: Both) => AsyncGenerator<Figure>) {
  const stack = await startStack({ config: { adapters: { debugpy } }, roots: [cwd] });
  const [mcp, peer] = await Promise.all([startOurs(stack, cwd), Peer.start(cwd)]);
  try {
    yield* measure({ stack, mcp, peer });
  } finally {
    await Promise.all([mcp.close(), peer.close()]);
    await stack.stop();
  }
}

interface Both {
  stack: Stack;
  mcp: Awaited<ReturnType<typeof startMcp>>;
  peer: Peer;
}

/** The steps are taken in the first session, so that memory is that of one launch. */
async function* javascript(both: Both, job: Job): AsyncGenerator<Figure> {
  const { mcp, peer } = both;
  const [ours, theirs] = [[], []] as number[][];
  while (ours.length < STARTS) {
    ours.push(await afterRestMs(() => launchLoop(mcp, job.program)));
    theirs.push(await afterRestMs(() => peer.launch(job)));
    if (ours.length === 1) yield* steps(both, "JavaScript, each on its own engine", 100);
    await Promise.all([mcp.call("debug_disconnect"), peer.disconnect()]);
  }
  yield startSpeedUp("Launch to first breakpoint, both servers running", ours, theirs, 8);
}

async function* onDebugpy(both: Both, program: string): AsyncGenerator<Figure> {
  await launchLoop(both.mcp, program, { engine: "debugpy" });
  await both.peer.launch({ language: "python", program, interpreter: debugpy.command[0] });
  yield* steps(both, "Python, both on debugpy", 2.5);
}

async function* steps(both: Both, on: string, wanted: number): AsyncGenerator<Figure> {
  const { mcp, peer } = both;
  const bytes = { ours: 0, theirs: 0 };
  const { ours, theirs } = await byTurns(
    { turns: 5, runs: STEPS / 5 },
    {
      ours: async () => (bytes.ours = Buffer.byteLength(await stepLoop(mcp))),
      theirs: async () => (bytes.theirs = Buffer.byteLength(await peer.step())),
    },
  );
  const figure = speedUp(`Step, stack and locals: ${on}`, ours, theirs, wanted);
  const sizes = `${bytes.ours} bytes in one call, the peer ${round(bytes.theirs)} in three`;
  yield { ...figure, measured: `${figure.measured}; ${sizes}` };
  yield memory(both, on);
}

function memory({ stack, mcp, peer }: Both, on: string): Figure {
  const [ours, theirs] = [
    familyOf(stack.process.pid, mcp.transport.pid),
    familyOf(peer.mcp.transport.pid),
  ];
  const ratio = (kind: "Rss" | "Pss") => memoryMiB(ours, kind) / memoryMiB(theirs, kind);
  const size = (pids: number[]) => `${round(memoryMiB(pids))} MiB in ${pids.length} processes`;
  return {
    work: `Memory of all processes after those ${STEPS} steps: ${on}`,
    measured: `${round(ratio("Rss"))} of the peer's RSS: ${size(ours)}, the peer ${size(theirs)}; by PSS, ${round(ratio("Pss"))}`,
    target: "two thirds of the peer's",
    met: ratio("Rss") <= 2 / 3,
  };
}

async function* compare(temp: TempFolder): AsyncGenerator<Figure> {
  const job: Job = { language: "javascript", program: writeLoop(temp) };
  yield* withBoth(temp.path, (both) => javascript(both, job));
  yield* coldStarts(job, temp.path);
  if (!needsDebugpy.every(({ present }) => present))
    return console.error("Skipping Python: no debugpy.");
  yield* withBoth(temp.path, (both) => onDebugpy(both, temp.write("loop.py", python)));
}

/**
 * The peer finds a free port by listening on every address for a moment. So this program runs
 * itself again, for both products alike, in a network that has only loopback.
 */
function runOnLoopbackOnly() {
  const enter = ["--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const env = {
    ...process.env,
    PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
    PEER_FOLDER: installPeer(),
  };
  const again = [process.execPath, ...process.argv.slice(1)];
  const { status } = spawnSync("unshare", [...enter, ...again], { stdio: "inherit", env });
  if (status !== 0) throw new Error("The comparison failed. It needs Linux, with unshare and ip.");
}

const benchmark: Benchmark = async (report) => {
  if (!process.env.PEER_FOLDER) return runOnLoopbackOnly();
  const temp = new TempFolder();
  try {
    for await (const figure of compare(temp)) report(figure);
  } finally {
    temp.remove();
  }
};

export default benchmark;
