// Garage lists its workers in a random order, so these tests use a fake admin API with a fixed one.
// layout.int.test.ts calls a real Garage.
import { expect, test } from '@jest/globals';
import { blockStatusOf } from '../../../../operator/controllers/garage/cluster/blocks.js';
import { queryWork } from '../../../../operator/controllers/garage/cluster/work.js';

async function reportOf(queuesByNode: Record<string, (number | null)[]>) {
  const workersOf = (id: string) => [
    { name: 'object GC', queueLength: 1000 },
    ...queuesByNode[id].map((queueLength, index) => ({
      name: `Block resync worker #${index + 1}`,
      queueLength,
    })),
  ];
  const api = { on: async (id, call) => (call === 'ListWorkers' ? workersOf(id) : []) };
  const ids = Object.keys(queuesByNode);
  return blockStatusOf(await queryWork(api, ids), ids);
}

test.each([
  ['a disabled worker comes first', { a: [null, 7, null] }, 7],
  ['a worker has not seen the queue grow', { a: [0, 7] }, 7],
  ['workers share a queue, and nodes do not', { a: [7, 7], b: [null, 2] }, 9],
  ['nothing is queued', { a: [null, 0] }, 0],
  ['no worker of one node has a figure', { a: [7], b: [null] }, undefined],
])('the queue lengths are summed when %s', async (_, queuesByNode, length) => {
  expect((await reportOf(queuesByNode)).resyncQueueLength).toBe(length);
});
