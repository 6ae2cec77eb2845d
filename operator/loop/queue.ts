import { backoffMs } from '../kube/backoff.js';

/** A delay after which to run again. An attempt that is `pending` leaves the count of failures as it is. */
export type Result = number | 'pending' | undefined;

export interface QueueOptions {
  readonly concurrency: number;
  /** `failures` counts the attempts in a row that threw. */
  readonly work: (key: string, failures: number) => Promise<Result>;
  /** Is told of every error that `work` throws. */
  readonly onError?: (key: string, error: unknown, failures: number) => void;
  readonly onStart?: (waitedSeconds: number) => void;
}

export const FIRST_RETRY_MS = 5;

/** Node fires a timer of more than 24 days at once. */
const MAX_DELAY_MS = 24 * 60 * 60_000;

/**
 * A work queue of keys, like client-go's. A key is never worked on twice at once, and however often it
 * is added meanwhile, it is worked on once more.
 */
export class Queue {
  /** The value is the time at which the key was first added. */
  readonly #waiting = new Map<string, number>();
  readonly #running = new Set<string>();
  readonly #timers = new Map<string, { timer: NodeJS.Timeout; due: number }>();
  readonly #failures = new Map<string, number>();
  #scheduled = false;
  #open = false;

  constructor(private readonly options: QueueOptions) {}

  get depth(): number {
    return this.#waiting.size;
  }

  get running(): number {
    return this.#running.size;
  }

  /** How many attempts at this key in a row have thrown. */
  failuresOf(key: string): number {
    return this.#failures.get(key) ?? 0;
  }

  start(): void {
    this.#open = true;
    this.#schedule();
  }

  stop(): void {
    this.#open = false;
    for (const { timer } of this.#timers.values()) clearTimeout(timer);
  }

  add(key: string): void {
    if (!this.#waiting.has(key)) this.#waiting.set(key, performance.now());
    this.#schedule();
  }

  /**
   * Adds the key after a delay, unless it is due sooner or is worked on before then. A delay of more
   * than a day ends after one, and that pass asks for the rest.
   */
  addAfter(key: string, wantedMs: number): void {
    const delayMs = Math.min(wantedMs, MAX_DELAY_MS);
    const due = performance.now() + delayMs;
    if (!this.#open || (this.#timers.get(key)?.due ?? Infinity) <= due) return;
    this.#cancelTimer(key);
    if (delayMs === 0) this.add(key);
    else this.#timers.set(key, { due, timer: setTimeout(() => this.add(key), delayMs) });
  }

  #cancelTimer(key: string): void {
    clearTimeout(this.#timers.get(key)?.timer);
    this.#timers.delete(key);
  }

  // This is deferred, so that the events of one network read become one pass.
  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      for (const [key, since] of this.#waiting) {
        if (!this.#open || this.#running.size >= this.options.concurrency) return;
        if (!this.#running.has(key)) void this.#work(key, since);
      }
    });
  }

  async #work(key: string, since: number): Promise<void> {
    this.#waiting.delete(key);
    this.#running.add(key);
    this.#cancelTimer(key);
    this.options.onStart?.((performance.now() - since) / 1000);

    const failures = this.failuresOf(key);
    try {
      const result = await this.options.work(key, failures);
      if (result !== 'pending') this.#failures.delete(key);
      if (typeof result === 'number') this.addAfter(key, result);
    } catch (error) {
      this.options.onError?.(key, error, failures + 1);
      this.#failures.set(key, failures + 1);
      this.addAfter(key, backoffMs(failures + 1, FIRST_RETRY_MS));
    }
    this.#running.delete(key);
    this.#schedule();
  }
}
