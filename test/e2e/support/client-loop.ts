import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { inCheckout } from '../../../tools/checkout.js';
import type { Glance } from './glance.js';
import { soon } from './namespace.js';

/** Runs `work` while a client keeps using the Glance, and returns the errors that it met. */
export async function failuresDuring(glance: Glance, work: () => Promise<void>): Promise<string[]> {
  const client = spawn('python', [inCheckout('test/e2e/support/client-loop.py')], {
    env: { ...process.env, OS_IMAGE_ENDPOINT_OVERRIDE: glance.images.endpoint },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(client, 'close');
  const rounds: string[] = [];
  createInterface({ input: client.stdout }).on('line', (line) => rounds.push(line));
  async function anotherRound() {
    const before = rounds.length;
    await soon(() => rounds.length > before);
  }
  try {
    await anotherRound();
    await work();
    await anotherRound();
  } finally {
    client.stdin.end();
    await closed;
  }
  return rounds.filter((round) => round !== 'ok');
}
