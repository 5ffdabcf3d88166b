import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Verdict } from "../../../../protocols/model/audit.js";
import { call } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { Button, Panel } from "../ui/controls.js";

export function Verify(): VNode {
  const [verdict, setVerdict] = useState<Verdict>();
  const verify = async (): Promise<void> => {
    setVerdict(undefined);
    setVerdict(await call("audit_verify", {}));
  };
  return (
    <Panel title="Integrity">
      <div class="padded">
        <p class="dim">Checks every event of the log against the audit service's signed copy.</p>
        <div>
          <Button icon="shield" label="Verify" onPress={verify} />
        </div>
        <div role="status">{verdict && <Finding {...verdict} />}</div>
      </div>
    </Panel>
  );
}

function Finding({ ok, fault, events, checkpoints, key, digest }: Verdict): VNode {
  return (
    <div class={ok ? "callout good" : "callout bad"}>
      <strong>{ok ? "The log matches its audit copy." : "The record has been changed."}</strong>
      <p>
        {fault?.message ??
          `${counted(events, "event")}, ${counted(checkpoints, "signed checkpoint")}.`}
      </p>
      <dl class="facts">
        <dt>Key</dt>
        <dd class="mono">{key}</dd>
        <dt>Digest</dt>
        <dd class="mono">{digest ?? "none yet"}</dd>
      </dl>
    </div>
  );
}
