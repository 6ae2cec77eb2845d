import { backoffMs } from '../backoff.js';

export interface QueueOptions {
  readonly concurrency: number;
  /** `failures` counts the attempts in a row that threw. Resolves to a delay, to come back. */
  readonly work: (key: string, failures: number) => Promise<number | undefined>;
  readonly onStart?: (waitedSeconds: number) => void;
}

const FIRST_RETRY_MS = 5;

/** Keys to work on. A key is worked on once at a time, however often it was added meanwhile. */
export class Queue {
  readonly #options: QueueOptions;
  /** With the time at which each was first added. */
  readonly #waiting = new Map<string, number>();
  readonly #running = new Set<string>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #scheduled = false;
  #open = false;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get depth(): number {
    return this.#waiting.size;
  }

  get running(): number {
    return this.#running.size;
  }

  start(): void {
    this.#open = true;
    this.#schedule();
  }

  stop(): void {
    this.#open = false;
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  add(key: string): void {
    if (!this.#waiting.has(key)) this.#waiting.set(key, performance.now());
    this.#schedule();
  }

  // Deferred, so that the events of one network read become one pass.
  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      for (const [key, since] of this.#waiting) {
        if (!this.#open || this.#running.size >= this.#options.concurrency) return;
        if (!this.#running.has(key)) void this.#work(key, since);
      }
    });
  }

  async #work(key: string, since: number): Promise<void> {
    this.#waiting.delete(key);
    this.#running.add(key);
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    this.#options.onStart?.((performance.now() - since) / 1000);

    const failures = this.#failures.get(key) ?? 0;
    let delayMs: number | undefined;
    try {
      delayMs = await this.#options.work(key, failures);
      this.#failures.delete(key);
    } catch {
      this.#failures.set(key, failures + 1);
      delayMs = backoffMs(failures + 1, FIRST_RETRY_MS);
    }
    if (delayMs !== undefined && this.#open) {
      this.#timers.set(
        key,
        setTimeout(() => this.add(key), delayMs),
      );
    }
    this.#running.delete(key);
    this.#schedule();
  }
}
