import { LRUCache } from "lru-cache";

export interface Rate {
  perSecond: number;
  burst: number;
}

/**
 * A token bucket for each key. It is our own because Express's limiters count every request as it
 * arrives, and a wrong token is spent only once NATS has refused it.
 */
export class RateLimiter {
  readonly #rate: Rate;
  readonly #buckets = new LRUCache<string, { tokens: number; atMs: number }>({ max: 10_000 });

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  allows(key: string): boolean {
    return this.#tokens(key) >= 1;
  }

  spend(key: string): void {
    this.#buckets.set(key, { tokens: this.#tokens(key) - 1, atMs: performance.now() });
  }

  #tokens(key: string): number {
    const { perSecond, burst } = this.#rate;
    const bucket = this.#buckets.get(key);
    if (!bucket) return burst;
    return Math.min(burst, bucket.tokens + ((performance.now() - bucket.atMs) / 1000) * perSecond);
  }
}
