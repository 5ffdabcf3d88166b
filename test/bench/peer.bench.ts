// scopebus and the peer side by side, on the same programs, through the same MCP client.
import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { debugpy, needsDebugpy } from "../adapter/rig.js";
import { Stack } from "../rigs/stack.js";
import { TempFolder } from "../rigs/temp.js";
import { round, timeMs, type Benchmark, type Figure } from "./harness.js";
import { launchLoop, python, writeLoop } from "./loop.js";
import { speedUp, startOurs, withBoth, type Both } from "./peer/both.js";
import { memory, memoryOverHttp } from "./peer/memory.js";
import { installPeer, Peer, PEER_STALL_MS, type Job } from "./peer/peer.js";
import { firstSteps, laterSteps } from "./peer/steps.js";

const STARTS = 3;
/** Between timed starts, for what the last one left to end or settle. */
const REST_MS = 400;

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

/** The steps are taken in the first session, so that memory is that of one launch. */
async function* javascript(both: Both, job: Job): AsyncGenerator<Figure> {
  const { mcp, peer } = both;
  const [ours, theirs] = [[], []] as number[][];
  while (ours.length < STARTS) {
    ours.push(await afterRestMs(() => launchLoop(mcp, job.program)));
    theirs.push(await afterRestMs(() => peer.launch(job)));
    if (ours.length === 1) {
      const on = "JavaScript, each on its own engine";
      yield await firstSteps(both, on, 100);
      yield await memory(both, on);
      yield await laterSteps(both, on, 100);
    }
    await Promise.all([mcp.call("debug_disconnect"), peer.disconnect()]);
  }
  yield startSpeedUp("Launch to first breakpoint, both servers running", ours, theirs, 8);
}

async function* onDebugpy(both: Both, program: string): AsyncGenerator<Figure> {
  await launchLoop(both.mcp, program, { engine: "debugpy" });
  await both.peer.launch({ language: "python", program, interpreter: debugpy.command[0] });
  const on = "Python, both on debugpy";
  yield await firstSteps(both, on, 2.5);
  yield await memory(both, on);
  yield await memoryOverHttp(both.peer, dirname(program), program);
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
