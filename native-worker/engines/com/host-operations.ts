import { BrokerError, unsupported } from "../../../protocols/errors.js";
import type { FileRef } from "../../../protocols/model/files.js";
import type { HostState } from "../../../protocols/operations/bench.js";
import type { WorkerPlugin, PluginContext } from "../../plugin.js";
import { connectTo, type ComBench } from "./host-session.js";

/** remote_host and app_open_file, for a bench that has a host program. */
export function hostOperations(
  bench: ComBench,
  context: Pick<PluginContext, "fetch">,
): WorkerPlugin["operations"] {
  const { host, profile } = bench;
  let opened: { pid: number; file: string } | undefined;

  async function state(): Promise<HostState> {
    const [pid] = await host.pids();
    const program = (await host.path()) ?? profile.host.program ?? profile.name;
    if (pid === undefined) return { running: false, program };
    const openFile = opened?.pid === pid ? opened.file : undefined;
    return { running: true, program, pid, startedByUs: host.startedByUs(pid), openFile };
  }

  async function stop(): Promise<void> {
    const [pid] = await host.pids();
    if (pid === undefined || host.startedByUs(pid)) return host.close();
    throw new BrokerError("FORBIDDEN", "The host program was not started by this worker.", {
      remedy: "Someone may have unsaved work in it, so close it at the bench.",
    });
  }

  return {
    async remote_host({ action }) {
      if (action === "start") await host.ensure();
      if (action === "stop") await stop();
      return state();
    },

    async app_open_file({ dataFile }, { files }) {
      if (!profile.calls.openFile) {
        const remedy = "Add calls.openFile to the profile; `scopebus com probe` shows the members.";
        throw unsupported(`With the profile ${profile.name}, opening a file`, remedy);
      }
      const path = await context.fetch(files.dataFile as FileRef);
      const { pid } = await host.ensure();
      const connection = connectTo(bench);
      await connection.call("openFile", { dataFile: path }).finally(() => connection.close());
      opened = { pid, file: dataFile };
      return state();
    },
  };
}
