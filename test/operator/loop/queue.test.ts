import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Queue } from '../../../operator/loop/queue.js';

beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function queueOf(work, concurrency = 2) {
  const started = [];
  const queue = new Queue({
    concurrency,
    work: (key, failures) => (started.push([key, Date.now()]), work(key, failures)),
  });
  queue.start();
  return {
    queue,
    keys: () => started.map(([key]) => key),
    times: () => started.map(([, time]) => time),
  };
}

test('additions during a pass become one more pass, never a concurrent one', async () => {
  const { queue, times } = queueOf(() => after(100));
  for (let added = 0; added < 20; added++) {
    queue.add('a');
    await jest.advanceTimersByTimeAsync(1);
  }
  await jest.advanceTimersByTimeAsync(1000);
  expect(times()).toHaveLength(2);
  expect(times()[1]).toBeGreaterThanOrEqual(100);
});

test('a slow key delays no other, within the concurrency', async () => {
  const { queue, keys } = queueOf((key) => after(key.startsWith('slow') ? 1000 : 1));
  for (const key of ['slow', 'a', 'slower', 'b']) queue.add(key);
  await jest.advanceTimersByTimeAsync(500);
  expect([keys(), queue.depth]).toEqual([['slow', 'a', 'slower'], 1]);
});

test('failures back off from 5 ms to 30 s, and a success resets that', async () => {
  const counts = [];
  const { queue, times } = queueOf(async (_key, failures) => {
    if (counts.push(failures) !== 16) throw new Error('no');
    return 1;
  });
  queue.add('a');
  await jest.advanceTimersByTimeAsync(101_000);
  const gaps = times().map((time, index, all) => Math.floor((time - all[index - 1]) / 5) * 5);
  expect([...gaps.slice(1, 4), ...gaps.slice(14, 16)]).toEqual([5, 10, 20, 30_000, 30_000]);
  expect(counts.slice(15, 17)).toEqual([15, 0]);
});

test.each([30 * 86_400_000, Infinity])(
  'a delay of %d ms ends after a day, not at once',
  async (ms) => {
    const { queue, times } = queueOf(async () => undefined);
    queue.addAfter('a', ms);
    await jest.advanceTimersByTimeAsync(86_399_000);
    expect(times()).toEqual([]);
    await jest.advanceTimersByTimeAsync(2000);
    expect(times()).toHaveLength(1);
  },
);
