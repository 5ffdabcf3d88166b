// Real clients that keep a lab busy, and write down every answer that they get.
import { setTimeout as delay } from "node:timers/promises";
import { Condition, within } from "../../protocols/runtime/async.js";
import type { Worker } from "../../native-worker/index.js";
import { startBareWorker } from "../rigs/bare-worker.js";
import { connectDap, type DapClient } from "../rigs/dap.js";
import type { Deployment, Part } from "../rigs/deployment.js";
import { startMcp, type Mcp } from "../rigs/mcp.js";
import { localsOf } from "../rigs/sessions.js";
import type { Random } from "./random.js";

/** Each continue is one turn of the loop, which counts itself and prints what it is. */
const SCRIPT = `var n = 0;
function poke(id) { Host.ReportOut("poke " + id + "\\n"); return id; }
function turn() {
  n++;
  var lines = n % 8 == 0 ? 4000 : 3;
  for (var i = 0; i < lines; i++) Host.ReportOut(n + ":" + i + "\\n");
}
while (n < 60) {
  debugger;
  turn();
}
`;

export const linesOfTurn = (n: number) => (n % 8 === 0 ? 4000 : 3);

/** The longest that any call here may take by its own limits, with a gateway's freeze on top. */
export const CALL_LIMIT_MS = 60_000;
const WAIT_MS = 2000;

export interface Answer {
  user: string;
  operation: string;
  tookMs: number;
  sessionId?: string;
  result?: any;
  /** An error's code; `GONE` if the gateway died; `HUNG` if the call outlived its limit. */
  error?: string;
}

export class Workload {
  readonly answers: Answer[] = [];
  readonly progress = new Condition();
  /** Continues that came back with a stop. */
  turns = 0;
  mcp: Mcp | undefined;
  readonly mcpPids: number[] = [];
  /** The editors' gateway, which takes a new port at each start. */
  dap: Part;

  readonly #lab: Deployment;
  readonly #random: Random;
  readonly #loops: Promise<void>[] = [];
  #sessionId: string | undefined;
  /** The bench that the leasers compete for. */
  #spare: Worker | undefined;
  #pokes = 0;
  #stopping = false;

  constructor(lab: Deployment, random: Random) {
    this.#lab = lab;
    this.#random = random;
  }

  async start() {
    const admin = await this.#lab.connect("admin");
    const tokenOf = async (name: string) =>
      (await admin.call("user_add", { name, role: "operator", benches: ["local", "spare"] })).token;
    const { token } = await admin.call("bench_add", { name: "spare" });
    this.#spare = await startBareWorker({ url: this.#lab.url, token }, this.#lab.temp.at("spare"));
    const [agent, editor] = [await tokenOf("agent"), await tokenOf("editor")];
    const program = this.#lab.temp.write("turns.ajs", SCRIPT);

    this.#repeat(() => this.#agent(agent, program));
    this.#repeat(() => this.#editor(editor));
    for (const user of ["ada", "bo"]) {
      const client = await this.#lab.connect("leaser", await tokenOf(user));
      this.#repeat(() => this.#leaser(user, client));
    }
  }

  async stop() {
    this.#stopping = true;
    await Promise.all(this.#loops);
    await this.mcp?.close();
    await this.#spare?.close();
  }

  #repeat(round: () => Promise<unknown>) {
    const loop = async () => {
      while (!this.#stopping) await round();
    };
    this.#loops.push(loop());
  }

  async #note(user: string, operation: string, sessionId: string | undefined, call: Promise<any>) {
    const startMs = Date.now();
    const hung = () => Object.assign(new Error(), { code: "HUNG" });
    const outcome = await within(CALL_LIMIT_MS, call, hung).then(
      (result) => ({ result }),
      // The MCP client's own codes are numbers, and -32001 is its time limit.
      ({ code }) => ({
        error: code === -32001 ? "HUNG" : /^[A-Z]+(_[A-Z]+)*$/.test(code) ? code : "GONE",
      }),
    );
    const answer: Answer = { user, operation, sessionId, tookMs: Date.now() - startMs, ...outcome };
    this.answers.push(answer);
    this.progress.notify();
    // A client that is refused does not hammer.
    await delay(answer.error ? 150 : 15);
    return answer;
  }

  async #agent(token: string, program: string) {
    if (!this.mcp) {
      const place = { env: { ...this.#lab.env, SCOPEBUS_TOKEN: token, SCOPEBUS_CLIENT: "mcp" } };
      this.mcp = await startMcp(place);
      this.mcpPids.push((this.mcp.transport as any).pid);
    }
    const mcp = this.mcp;
    const sessionId = this.#sessionId;
    const ask = async (operation: string, args = {}) => {
      const answer = await this.#note("agent", operation, sessionId, mcp.call(operation, args));
      if (answer.error === "GONE") await mcp.close().then(() => (this.mcp = undefined));
      return answer;
    };

    if (sessionId === undefined) {
      const { result } = await ask("debug_launch", {
        program,
        stopOnEntry: false,
        timeoutMs: WAIT_MS,
      });
      this.#sessionId = result?.sessionId;
      return;
    }
    const poking = this.#random.chance(0.3);
    const { result, error } = poking
      ? await ask("debug_evaluate", { sessionId, expression: `poke(${++this.#pokes})` })
      : await ask("debug_continue", { sessionId, timeoutMs: WAIT_MS });
    if (result?.state === "paused" && localsOf(result).n) {
      this.turns++;
      this.progress.notify();
    }
    if (result?.state === "terminated" || error === "NO_SESSION") this.#sessionId = undefined;
    if (error === "NOT_IN_CONTROL" && this.#random.chance(0.3))
      await ask("session_attach", { sessionId, control: true });
    if (error === "NOT_PAUSED")
      await ask("debug_wait_for_paused", { sessionId, timeoutMs: WAIT_MS });
  }

  async #editor(token: string) {
    await delay(this.#random.between(500, 2500));
    const sessionId = this.#sessionId;
    const { child, stderr } = this.dap.process;
    const dapPort = Number(/"dapPort":(\d+)/.exec(stderr)?.[1]);
    if (!dapPort || child.signalCode) return;
    const stack: any = { discovery: { token, dapPort } };
    const dap: DapClient | undefined =
      sessionId && (await connectDap(stack).catch(() => undefined));
    if (!dap) return;
    const gone = dap.gone.then(() => Promise.reject(new Error("gone")));
    gone.catch(() => undefined);
    const ask = (name: string, call: Promise<any>) =>
      this.#note("editor", name, sessionId, Promise.race([call, gone]));

    const { error } = await ask("attach", dap.begin("attach", { sessionId, control: true }));
    for (let left = error ? 0 : 2; left > 0; left--) {
      await ask("continue", dap.ask("continue", { threadId: 1 }));
      await ask(
        "evaluate",
        dap.ask("evaluate", { expression: `poke(${++this.#pokes})`, context: "repl" }),
      );
    }
    if (!error && this.#random.chance(0.5)) await ask("disconnect", dap.ask("disconnect", {}));
    dap.vanish();
  }

  async #leaser(user: string, client) {
    const ask = (operation: string, args = {}) =>
      this.#note(user, operation, undefined, client.call(operation, { bench: "spare", ...args }));
    const { result } = await ask("bench_acquire", { ttlMs: 1500, waitMs: WAIT_MS });
    await delay(this.#random.between(50, 400));
    if (result && this.#random.chance(0.9)) await ask("bench_release");
  }
}
