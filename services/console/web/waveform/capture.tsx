import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { BenchSummary } from "../../../../protocols/operations/lease.js";
import { call } from "../lib/api.js";
import { instrumentName, when } from "../lib/format.js";
import { amend, go, hrefOf } from "../lib/route.js";
import { Button, Select } from "../ui/controls.js";
import { useWaiting } from "../ui/waiting.js";

const MODES = [
  ["single", "On trigger"],
  ["force", "Force trigger"],
  ["current", "As on screen"],
] as const;

export function Capture({
  benches,
  wanted,
}: {
  benches: BenchSummary[];
  wanted: string | null;
}): VNode | null {
  const [mode, setMode] = useState<(typeof MODES)[number][0]>("single");
  const options = benches
    .filter(({ online }) => online)
    .flatMap(({ name: bench, instruments }) =>
      instruments.map(
        (one) => [`${bench}/${one.name}`, `${instrumentName(one)} on ${bench}`] as const,
      ),
    );
  const chosen = (options.find(([value]) => value === wanted) ?? options[0])?.[0];
  const capture = useWaiting(async (signal) => {
    const [bench, instrument = ""] = chosen?.split("/") ?? [];
    const { dataFile, simulated } = await call(
      "device_capture",
      { bench, instrument, mode },
      signal,
    );
    const name = `${instrumentName({ name: instrument, simulated })} at ${when(new Date().toISOString())}`;
    go(hrefOf("/waveform", { file: dataFile, name, instrument: chosen }));
  });
  if (chosen === undefined) return null;
  return (
    <span class="group">
      <Select
        label="Instrument"
        options={options}
        value={chosen}
        onChange={(instrument) => amend({ instrument })}
      />
      <Select label="When to capture" options={MODES} value={mode} onChange={setMode} />
      {capture.cancel ? (
        <Button label="Armed: cancel" onPress={capture.cancel} />
      ) : (
        <Button look="primary" label="Capture" onPress={capture.start} />
      )}
    </span>
  );
}
