// What happens at the limits of time and room.
import type { Engine } from "../../native-worker/engines/engine.js";
import { benchConfig, startWorker } from "../../native-worker/index.js";
import { silentLogger } from "../../protocols/runtime/logger.js";
import { startBareWorker } from "../rigs/bare-worker.js";
import { allEvents, allOutput, eventIn } from "../rigs/sessions.js";
import { startStack, type Stack } from "../rigs/stack.js";

let stack: Stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

const LINES = 40;
/** Each fills a report by itself. */
const numbered = (n: number) => `${n}`.padEnd(65_536);

/** It prints in one go, so that no acknowledgement can make room meanwhile. */
const unholdable: Engine = {
  ...{ name: "unholdable", kind: "virtual", exclusive: false, takesUploads: true },
  create: (_launch, emit): any => ({
    capabilities: [],
    async start() {
      for (let n = 0; n < LINES; n++) {
        emit({ type: "output", data: { entries: [{ category: "stdout", text: numbered(n) }] } });
      }
      emit({ type: "session.ended", data: { reason: "exited" } });
    },
    end: async () => undefined,
  }),
};

test("what a full spool cannot take from an engine that cannot be held is counted", async () => {
  const worker = await startWorker({
    endpoint: { url: stack.discovery.natsUrl, token: await stack.addBench("small") },
    folder: stack.temp.at("small"),
    roots: [],
    config: benchConfig.parse({ spoolBytes: 3 * 65_536 }),
    logger: silentLogger,
    plugins: [() => ({ engines: [unholdable] })],
  });
  try {
    await worker.ready;
    const client = await stack.connect();
    const program = stack.temp.write("any.ajs", "var a;");
    const { sessionId, reason } = await client.call("debug_launch", { bench: "small", program });
    expect(reason).toBe("exited");
    expect(await allOutput(client)).toBe([0, 1, 2].map(numbered).join(""));
    const gaps = await allEvents(client, sessionId, ["gap"]);
    expect(gaps.map(({ data }) => data)).toEqual([
      { reports: LINES - 3, outputEntries: LINES - 3 },
    ]);
    await expect(
      client.call("session_compare", { a: sessionId, b: sessionId }),
    ).rejects.toMatchObject({
      code: "NOT_COMPARABLE",
    });
  } finally {
    await worker.close();
  }
});

/** Its scripts run until they are ended, and cost nothing. */
const idle: Engine = {
  ...{ name: "idle", kind: "virtual", exclusive: false, takesUploads: true },
  create: (): any => ({
    capabilities: [],
    start: async () => undefined,
    end: async () => undefined,
  }),
};

test("a bench's sessions are shared equally among its operators", async () => {
  const bench = "crowded";
  const endpoint = { url: stack.discovery.natsUrl, token: await stack.addBench(bench) };
  const worker = await startBareWorker(endpoint, stack.temp.at(bench), [idle]);
  const program = stack.temp.write("any.ajs", "var a;");
  const launchMany = async (client) => {
    const launch = () =>
      client.call("debug_launch", { bench, program, timeoutMs: 0 }).catch((error) => error);
    const answers = await Promise.all(Array.from({ length: 65 }, launch));
    return {
      sessions: answers.flatMap(({ sessionId }) => sessionId ?? []),
      refusal: answers.find(({ code }) => code),
    };
  };
  try {
    const owner = await stack.connect();
    await stack.addUser("watcher", "viewer");
    await stack.addUser("elsewhere", "operator", { benches: ["local"] });
    const alone = await launchMany(owner);
    expect(alone.sessions).toHaveLength(64);
    await Promise.all(
      alone.sessions.map((sessionId) => owner.call("debug_disconnect", { sessionId })),
    );

    const ada = await launchMany(
      await stack.connect({ token: await stack.addUser("ada", "operator") }),
    );
    expect(ada.sessions).toHaveLength(32);
    expect(ada.refusal).toMatchObject({
      code: "BENCH_BUSY",
      message: expect.stringContaining("share is 32"),
    });
    expect((await launchMany(owner)).sessions).toHaveLength(32);
  } finally {
    await worker.close();
  }
});

test("a launch or a bench's command that is sent twice runs once, after a restart too", async () => {
  const program = stack.temp.write("once.ajs", "var a;");
  const send = async () => {
    const client = await stack.connect();
    const calls = [
      client.call("debug_launch", { bench: "local", program }, { id: "launch-once" }),
      client.call("remote_host", { bench: "local", action: "start" }, { id: "start-once" }),
    ];
    return Promise.all(
      calls.map((call) =>
        call.then(
          () => "ran",
          ({ code }) => code,
        ),
      ),
    );
  };
  expect(await send()).toEqual(["ran", "ran"]);
  expect(await send()).toEqual(["DUPLICATE_CALL", "DUPLICATE_CALL"]);
  await stack.restart();
  expect(await send()).toEqual(["DUPLICATE_CALL", "DUPLICATE_CALL"]);
});

test("--unattended ends only a session that no call waits on", async () => {
  const impatient = await startStack({ args: ["--unattended", "2s"] });
  try {
    const client = await impatient.connect();
    const program = impatient.temp.write("idle.js", "setInterval(function () {}, 1000);\n");
    const launch = { program, stopOnEntry: false, timeoutMs: 4000 };
    const { sessionId, state } = await client.call("debug_launch", launch);
    expect(state).toBe("running");
    // Watching the session itself would attend to it.
    await eventIn(client, { bench: "local" }, ({ type }) => type === "session.closed");
    expect((await client.call("debug_current_state", { sessionId })).reason).toBe("unattended");
  } finally {
    await impatient.stop();
  }
});
