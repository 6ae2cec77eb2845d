import { isDeepStrictEqual } from 'node:util';
import type { Probe } from '../controller.js';

interface Running {
  probe: Probe<unknown>;
  asked: boolean;
  streak: number;
  result?: unknown;
  timer?: NodeJS.Timeout;
}

/** One resource's slow calls, each repeated for as long as its passes keep asking for it. */
export class Probes {
  readonly #running = new Map<string, Running>();

  constructor(private readonly wake: () => void) {}

  ask<T>(probe: Probe<T>): T | undefined {
    const known = this.#running.get(probe.id);
    if (known) return Object.assign(known, { probe, asked: true }).result as T | undefined;
    const running = { probe, asked: true, streak: 0 };
    this.#running.set(probe.id, running);
    void this.#call(running);
    return undefined;
  }

  /** Stops those that were not asked for since the last call of this. */
  stopUnasked(): void {
    for (const [id, running] of this.#running) {
      if (!running.asked) {
        clearTimeout(running.timer);
        this.#running.delete(id);
      }
      running.asked = false;
    }
  }

  stopAll(): void {
    for (const { timer } of this.#running.values()) clearTimeout(timer);
    this.#running.clear();
  }

  async #call(running: Running): Promise<void> {
    const result = await running.probe.call();
    if (this.#running.get(running.probe.id) !== running) return;
    const changed = !isDeepStrictEqual(result, running.result);
    running.result = result;
    running.streak = changed ? 1 : running.streak + 1;
    const delayMs = running.probe.nextInMs(result, running.streak);
    running.timer = setTimeout(() => void this.#call(running), delayMs);
    if (changed) this.wake();
  }
}
