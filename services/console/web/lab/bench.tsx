import type { VNode } from "preact";
import type { BenchSummary } from "../../../../protocols/operations/lease.js";
import { may, me } from "../lib/account.js";
import { call } from "../lib/api.js";
import { instrumentName, when } from "../lib/format.js";
import { hrefOf } from "../lib/route.js";
import { Button, Lamp, Link } from "../ui/controls.js";
import { useWaiting } from "../ui/waiting.js";
import { Preflight } from "./preflight.js";

type Props = { bench: BenchSummary };

const QUEUE_MS = 600_000;

const none = <span class="dim">none</span>;

export function Bench({ bench }: Props): VNode {
  const { name, online, platform, tags, holder, until, queue, engines, instruments } = bench;
  return (
    <article class="bench" aria-label={name}>
      <header>
        <h3>{name}</h3>
        <Lamp tone={online ? "good" : "bad"}>{online ? "online" : "offline"}</Lamp>
        {may("bench_acquire") && <Lease bench={bench} />}
      </header>
      <dl class="facts">
        <dt>Holder</dt>
        <dd>
          {holder === null ? <span class="dim">free</span> : <strong>{holder}</strong>}
          {until && <span class="dim">until {when(until)}</span>}
        </dd>
        <dt>Queue</dt>
        <dd>{queue.join(", ") || none}</dd>
        <dt>Engines</dt>
        <dd>{engines.map((engine) => engine.name).join(", ") || none}</dd>
        <dt>Instruments</dt>
        <dd>
          {instruments.map((instrument) => (
            <Link href={hrefOf("/waveform", { instrument: `${name}/${instrument.name}` })}>
              {instrumentName(instrument)}
            </Link>
          ))}
          {instruments.length === 0 && none}
        </dd>
        <dt>Platform</dt>
        <dd>
          {platform ?? <span class="dim">never connected</span>}
          {tags.map((tag) => (
            <span class="tag">{tag}</span>
          ))}
        </dd>
        <dt>Preflight</dt>
        <dd>
          <Preflight bench={name} online={online} />
        </dd>
      </dl>
    </article>
  );
}

function Lease({ bench: { name: bench, holder, online } }: Props): VNode {
  // A place in the queue is a call that waits, so it lasts while this card is on show.
  const queue = useWaiting((signal) => call("bench_acquire", { bench, waitMs: QUEUE_MS }, signal));
  if (holder === me().name)
    return <Button label="Release" onPress={() => call("bench_release", { bench })} />;
  if (queue.cancel) return <Button label="Leave queue" onPress={queue.cancel} />;
  if (holder !== null) return <Button label="Join queue" onPress={queue.start} />;
  return (
    <Button label="Acquire" disabled={!online} onPress={() => call("bench_acquire", { bench })} />
  );
}
