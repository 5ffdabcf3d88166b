import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may } from "../lib/account.js";
import { useLab, useTitle } from "../lib/hooks.js";
import { amend } from "../lib/route.js";
import { Button, OpenFile, Panel, Select } from "../ui/controls.js";
import { Approve } from "./approve.js";
import { exportEvents, filterOf, localTime } from "./query.js";
import { Trail } from "./trail.js";
import { Verify } from "./verify.js";

const HOUR_MS = 3_600_000;

export function AuditView({ query }: { query: URLSearchParams }): VNode {
  const [beats, setBeats] = useState(0);
  const benches = useLab(() => setBeats((count) => count + 1))?.benches ?? [];
  const [presets, setPresets] = useState(0);
  const filter = filterOf(query);
  useTitle("Audit");

  const field = (name: string) => ({
    defaultValue: query.get(name) ?? "",
    onChange: (event: { currentTarget: HTMLInputElement }) =>
      amend({ [name]: event.currentTarget.value }),
  });
  const text = (name: string, label: string): VNode => (
    <label>
      {label}
      <input placeholder="any" autocomplete="off" {...field(name)} />
    </label>
  );
  const time = (name: string, label: string): VNode => (
    <label>
      {label}
      <input key={presets} type="datetime-local" {...field(name)} />
    </label>
  );
  const lastHour = (): void => {
    amend({ from: localTime(Date.now() - HOUR_MS), to: undefined });
    setPresets(presets + 1);
  };
  const tools = (
    <>
      <Button label="Last hour" onPress={lastHour} />
      <Button icon="download" label="Export CSV" onPress={() => exportEvents(filter, "csv")} />
      <Button icon="download" label="Export JSON" onPress={() => exportEvents(filter, "json")} />
    </>
  );
  return (
    <div class="audit tiles">
      <h1 class="unseen">Audit</h1>
      <Panel title="Audit trail" tools={tools}>
        <div class="filters" role="search">
          {text("actor", "Actor")}
          <label>
            Bench
            <Select
              label="Bench"
              options={[["", "any"], ...benches.map(({ name }) => [name, name] as const)]}
              value={filter.bench ?? ""}
              onChange={(bench) => amend({ bench })}
            />
          </label>
          {text("session", "Session")}
          {text("type", "Event type")}
          {time("from", "From")}
          {time("to", "To")}
        </div>
        <Trail key={JSON.stringify(filter)} filter={filter} beats={beats} />
      </Panel>
      <div class="checks tiles">
        {may("audit_verify") && <Verify />}
        <Panel title="Recordings">
          <div class="padded">
            <p class="dim">
              A recording is one file with a session's events, sources and waveform. Download one
              from its session. To replay one, drop it on any page.
            </p>
            <div>
              <OpenFile kind="recording" />
            </div>
          </div>
        </Panel>
        <Approve />
      </div>
    </div>
  );
}
