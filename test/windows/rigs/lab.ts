// A Linux broker, an agent on MCP, and a Windows PC that can carry benches.
import { Condition } from "../../../protocols/runtime/async.js";
import { operationNamed } from "../../../protocols/operations/index.js";
import type { Client } from "../../../services/client/index.js";
import { startMcp, type Mcp } from "../../rigs/mcp.js";
import { startStack, type Stack } from "../../rigs/stack.js";
import { windowsPath } from "../../rigs/wine.js";
import { fixture, LabPc } from "./lab-pc.js";

/** A bench's configuration, with one of the stand-in's profiles. */
export const withProfile = (name: string, more = {}) => ({
  defaultEngine: "com",
  com: { profile: windowsPath(fixture(`${name}.json`)), ...more },
});

const label = "agent";

export class Lab {
  private constructor(
    readonly stack: Stack,
    readonly pc: LabPc,
    readonly mcp: Mcp,
    private readonly client: Client,
  ) {}

  /** `benches` has each one's configuration by its name. */
  static async start(benches: Record<string, object> = {}) {
    const [stack, pc] = await Promise.all([startStack(), LabPc.start()]);
    const workers = Object.entries(benches).map(([name, config]) =>
      pc.startWorker(stack, name, config),
    );
    const [mcp] = await Promise.all([
      startMcp(stack, { env: { SCOPEBUS_CLIENT: label } }),
      ...workers,
    ]);
    return new Lab(stack, pc, mcp, await stack.connect({ label }));
  }

  /** Through MCP, but for the few operations that are not tools. Both ways are one client. */
  call(name: string, args: object = {}): Promise<any> {
    return operationNamed(name).toolset
      ? this.mcp.call(name, args)
      : this.client.callByName(name, args);
  }

  /** Gives the path of a new script. */
  script(name: string, ...lines: string[]) {
    return this.stack.temp.write(name, lines.join("\n"));
  }

  /** A bench's events from now on, or a session's from its start. */
  async follow(what: { bench: string } | { sessionId: string }) {
    const client = await this.stack.connect();
    const events: any[] = [];
    const changed = new Condition();
    const onEvent = (event: unknown) => (events.push(event), changed.notify());
    if ("bench" in what) await client.watchBench(what.bench, { onEvent });
    else await client.watchSession(what.sessionId, { after: 0, onEvent });

    const all = (type: string) =>
      events.filter((event) => event.type === type).map(({ data }) => data);
    async function first(type: string, matches: (data: any) => unknown = () => true) {
      if (await changed.until(() => all(type).some(matches), 50_000))
        return all(type).find(matches);
      throw new Error(`No such ${type} came, in ${JSON.stringify(events.slice(-20))}`);
    }
    return { all, first };
  }

  async stop() {
    await this.mcp.close();
    await Promise.all([this.pc.stop(), this.stack.stop()]);
  }
}
