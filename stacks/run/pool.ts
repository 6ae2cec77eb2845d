import type { RunRequest, RunResult } from './run.js';
import { Worker } from './worker.js';

export interface PoolOptions {
  /** How many runs may be under way at once. */
  readonly size: number;
  /** @default two minutes */
  readonly deadlineMs?: number;
  /** The compiled `worker-main`. @default the one beside this module */
  readonly entry?: URL;
}

export type Runner = (request: RunRequest) => Promise<RunResult>;

const DEADLINE_MS = 120_000;
const IDLE_MS = 20_000;

/** Lends out worker processes. One stays warm, and the others go when they have been idle. */
export class Pool {
  readonly #options: PoolOptions;
  readonly #idle: Worker[] = [];
  readonly #busy = new Set<Worker>();
  readonly #waiting: (() => void)[] = [];
  readonly #shrinking = setTimeout(() => this.#shrink(), IDLE_MS).unref();
  #slotsTaken = 0;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#idle.push(this.#spawn());
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** Waits for a free slot and holds it during `use`, so that what `use` reads is fresh. */
  async withSlot<T>(use: (run: Runner) => Promise<T>): Promise<T> {
    if (this.#slotsTaken < this.#options.size) this.#slotsTaken++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await use((request) => this.#run(request));
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#slotsTaken--;
    }
  }

  /** Kills every run. Stopping one half way is safe, since the next starts from the cluster. */
  close(): void {
    this.#closed = true;
    clearTimeout(this.#shrinking);
    for (const worker of [...this.#idle, ...this.#busy]) worker.kill();
  }

  async #run(request: RunRequest): Promise<RunResult> {
    if (this.#closed) return { error: 'the operator is stopping' };
    let worker = this.#idle.pop();
    while (!worker?.alive) worker = this.#idle.pop() ?? this.#spawn();
    this.#busy.add(worker);
    try {
      return await worker.run(request, this.#options.deadlineMs ?? DEADLINE_MS);
    } finally {
      this.#busy.delete(worker);
      this.#idle.push(worker);
      this.#shrinking.refresh();
    }
  }

  #spawn(): Worker {
    return new Worker(this.#options.entry ?? new URL('worker-main.js', import.meta.url));
  }

  #shrink(): void {
    for (const worker of this.#idle.splice(0, this.#idle.length - 1)) worker.kill();
  }
}
