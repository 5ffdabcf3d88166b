// What a process counts about itself, in Prometheus's text format. Each service records here, and
// the process's HTTP server shows it at /metrics. That needs no token, so no user or bench is named.
// The format is written by hand because the maintained Prometheus client needs Node 22.

const BUCKETS_S = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, Infinity];

class Histogram {
  readonly type = "histogram";
  readonly help: string;
  readonly #buckets = BUCKETS_S.map((boundS) => ({ boundS, count: 0 }));
  #sumS = 0;

  constructor(help: string) {
    this.help = help;
  }

  /** Records the time since `startMs`, a reading of performance.now(). */
  observeSince(startMs: number): void {
    const tookS = (performance.now() - startMs) / 1000;
    this.#sumS += tookS;
    for (const bucket of this.#buckets) if (tookS <= bucket.boundS) bucket.count++;
  }

  samples(): string[] {
    const total = this.#buckets.at(-1)?.count ?? 0;
    if (total === 0) return [];
    const buckets = this.#buckets.map(
      ({ boundS, count }) => `_bucket{le="${boundS === Infinity ? "+Inf" : boundS}"} ${count}`,
    );
    return [...buckets, `_sum ${this.#sumS}`, `_count ${total}`];
  }
}

class Gauge {
  readonly type = "gauge";
  readonly help: string;
  readonly #values = new Map<string, number>();

  constructor(help: string) {
    this.help = help;
  }

  /** The gauge is the sum of its parts. */
  set(value: number, part = ""): void {
    this.#values.set(part, value);
  }

  samples(): string[] {
    const parts = [...this.#values.values()];
    return parts.length === 0 ? [] : [` ${parts.reduce((sum, value) => sum + value)}`];
  }
}

export const metrics = {
  step_seconds: new Histogram("A step, from the broker's receiving the call to its reply."),
  append_seconds: new Histogram("Storing one event in the log."),
  spool_bytes: new Gauge("Reports that wait on the benches for the broker's acknowledgement."),
  audit_lag_events: new Gauge("Events in the log that the audit service has yet to copy."),
};

export function renderMetrics(): string {
  return Object.entries(metrics)
    .flatMap(([name, metric]) => [
      `# HELP scopebus_${name} ${metric.help}\n`,
      `# TYPE scopebus_${name} ${metric.type}\n`,
      ...metric.samples().map((sample) => `scopebus_${name}${sample}\n`),
    ])
    .join("");
}
