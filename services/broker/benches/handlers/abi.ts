import {
  BENCH_ABI,
  compatibility,
  type Compatibility,
} from "../../../../protocols/wire/versions.js";
import type { Handlers } from "../../calls/call.js";
import type { Benches } from "../benches.js";

const reasons: Record<Compatibility, string> = {
  ok: "has all that the broker uses",
  warn: "is an older minor version, and may lack newer operations",
  fatal: "is another major version",
};

export function abiHandlers(benches: Benches) {
  return {
    system_abi_check({ policy }, call) {
      const { abi, server, addon } = benches.require(call.bench).online;
      const verdicts = [
        { what: "worker", abi, kind: compatibility(BENCH_ABI, abi) },
        ...(addon
          ? [{ what: "addon", abi: addon.abi, kind: compatibility(BENCH_ABI, addon.abi) }]
          : []),
      ].map(({ what, abi, kind }) => ({
        kind,
        reason: `The ${what}'s ABI, ${abi}, ${reasons[kind]}.`,
      }));
      const faults = verdicts.filter(({ kind }) => kind !== "ok");
      const compatKind =
        faults.find(({ kind }) => kind === "fatal")?.kind ?? faults[0]?.kind ?? "ok";
      const told = policy === "ignore" ? [] : faults;
      return {
        ok: compatKind !== "fatal" || policy !== "strict",
        clientAbi: BENCH_ABI,
        serverAbi: abi,
        server,
        buildTime: addon?.buildTime,
        compatKind,
        compatReason: (faults.length > 0 ? faults : verdicts).map(({ reason }) => reason).join(" "),
        policy,
        warnings: told.map(({ reason }) => reason),
        userHints:
          told.length > 0 ? ["Install the broker's release of scopebus on the bench."] : [],
      };
    },
  } satisfies Handlers;
}
