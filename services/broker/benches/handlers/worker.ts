// What a bench's worker offers, and whether this broker can drive its version.
import { BrokerError, unsupported } from "../../../../protocols/errors.js";
import type { BenchInfo, EngineInfo, Language } from "../../../../protocols/model/bench.js";
import {
  ADDON_ABI,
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

type Worker = BenchInfo & { bench: string };

export function chooseEngine(
  worker: Worker,
  name: string | undefined,
  language?: Language,
): EngineInfo {
  if (compatibility(BENCH_ABI, worker.abi) === "fatal") {
    const message = `The bench ${worker.bench} speaks ABI ${worker.abi}, and the broker ${BENCH_ABI}.`;
    throw new BrokerError("VERSION_MISMATCH", message, {
      remedy: "Install the same release of scopebus on both.",
    });
  }
  // An adapter is a bench's default only if its configuration says so, and then it gets all programs.
  const isByLanguage = name === undefined && language && worker.engines[0]?.kind !== "adapter";
  const engine = worker.engines.find((offered) =>
    isByLanguage ? offered.language === language : (name ?? offered.name) === offered.name,
  );
  if (engine) return engine;
  const offered = worker.engines.map((each) => each.name).join(", ");
  throw unsupported(
    isByLanguage ? `A ${language} program` : `The engine ${JSON.stringify(name)}`,
    `The bench ${worker.bench} has: ${offered}. An adapter is added in the bench's configuration.`,
  );
}

/** Each launch carries this warning, since what an older worker lacks does not show as an error. */
export const versionWarnings = ({ abi, bench }: Worker): string[] =>
  compatibility(BENCH_ABI, abi) === "warn"
    ? [`Upgrade scopebus on the bench ${bench}: its worker is older than the broker.`]
    : [];

export function workerHandlers(benches: Benches) {
  return {
    bench_engine: ({ engine, language }, call) =>
      chooseEngine(benches.require(call.bench).online, engine, language),

    system_abi_check({ policy }, call) {
      const { abi, server, addon } = benches.require(call.bench).online;
      const verdicts = [
        { what: "worker", abi, kind: compatibility(BENCH_ABI, abi) },
        ...(addon
          ? [{ what: "addon", abi: addon.abi, kind: compatibility(ADDON_ABI, addon.abi) }]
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
