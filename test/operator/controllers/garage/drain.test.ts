import { expect, test } from '@jest/globals';
import { GROUP, simulate } from './simulated-workers.js';

const READY = 'StorageDrainReady';
const LOST = { blockHash: 'abc', refcount: 1, errorCount: 1 };

/** The fourth node is annotated `drain`, and Garage has applied the layout without it. */
async function draining(spec = {}) {
  const garage = simulate(4, spec);
  garage.annotate(garage.nodeObjects[3].node, 'drain');
  const removal = await garage.pass();
  expect(removal.actions.map(({ id }) => id)).toContain('apply layout 2');
  garage.overview.layout.roles.pop();
  const phase = () => garage.resource.status.storageDrain.phase;
  const isDrained = () => garage.resource.status.members[3].drained === true;
  return { ...garage, phase, isDrained, until: (name) => garage.runUntil(() => phase() === name) };
}

test('every table is synced before any block is scanned, and each repair runs once', async () => {
  const garage = await draining();
  await garage.pass();
  garage.workersOf('id0').sync.state = garage.workersOf('id1').sync.state = 'idle';
  for (let passes = 0; passes < 4; passes++) await garage.pass();
  expect(garage.launches).toEqual(['tables id0', 'tables id1', 'tables id2']);

  await garage.runUntil(garage.isDrained);
  expect(garage.launches.slice(3)).toEqual(['blocks id0', 'blocks id1', 'blocks id2']);
  expect(garage.resource.status.storageDrain).toMatchObject({
    phase: 'Completed',
    actor: { kind: 'GarageNode', name: 'garage-storage-3' },
    removedStorageNodeIds: ['id3'],
    verificationNodeIds: ['id0', 'id1', 'id2'],
  });
  await garage.pass();
  expect(garage.condition(READY)).toMatchObject({ status: 'True', reason: 'Completed' });
  expect(garage.condition('StorageTopologyReady').status).toBe('True');
  expect(garage.resource.status.members[3].departure).toBeUndefined();
});

test('a restart of the operator launches no second block scan', async () => {
  const garage = await draining();
  await garage.until('ScanningBlocks');
  for (let passes = 0; passes < 3; passes++) {
    garage.restartOperator();
    await garage.pass();
  }
  expect(garage.launches.filter((each) => each.startsWith('blocks'))).toHaveLength(3);
  expect(garage.phase()).toBe('ScanningBlocks');
});

test('a repair from before the drain does not count as its scan', async () => {
  const garage = await draining();
  garage.workersOf('id1').repairs.push({ id: 9, name: 'Block repair worker', state: 'done' });
  await garage.runUntil(garage.isDrained);
  expect(garage.launches).toContain('blocks id1');
});

test('the quiet period lasts 11 minutes, or longer than two RPC time-outs', async () => {
  for (const [spec, minutes] of [
    [{}, 11],
    [{ network: { rpcTimeout: '10m' } }, 21],
  ]) {
    const garage = await draining(spec);
    await garage.until('Settling');
    await garage.pass(minutes * 60 - 1);
    expect(garage.isDrained()).toBe(false);
    await garage.pass(2);
    expect(garage.isDrained()).toBe(true);
  }
});

test.each([
  [
    'a block is missing',
    (garage) => garage.workersOf('id1').errors.push(LOST),
    'garage-storage-1 cannot fetch 1 blocks',
  ],
  ['a node is down', (garage) => garage.kill(1), 'garage-storage-1 must be up'],
  [
    'a node does not answer',
    (garage) => (garage.workersOf('id1').isSilent = true),
    'garage-storage-1',
  ],
  [
    'a node is still fetching',
    (garage) => (garage.workersOf('id1').resync.state = 'busy'),
    'garage-storage-1',
  ],
  [
    'a layout is draining',
    ({ overview }) => overview.history.versions.push({ status: 'Draining' }),
    'moving its tables',
  ],
])('a deleted node stays while %s', async (_name, change, cause) => {
  const garage = await draining();
  garage.resource.spec.storage.replicas = 3;
  garage.remove(3);
  await garage.until('Settling');
  change(garage);
  for (let passes = 0; passes < 3; passes++) await garage.pass(3600);
  expect(garage.resource.status.members[3].departure).toBeUndefined();
  expect(garage.condition(READY)).toMatchObject({
    status: 'False',
    message: expect.stringContaining(cause),
  });
});

test.each([
  [10, 'idle', []],
  [300, 'busy', []],
  [300, 'idle', ['retry the blocks of id1']],
])(
  'a fetch that failed %i s ago, on a node that is %s, leads to %j',
  async (lastTrySecsAgo, state, expected) => {
    const garage = await draining();
    garage.resource.spec.storage.replicas = 3;
    garage.remove(3);
    await garage.until('Settling');
    garage.workersOf('id1').errors.push({ ...LOST, lastTrySecsAgo });
    garage.workersOf('id1').resync.state = state;
    const { actions } = await garage.pass();
    expect(actions.map(({ id }) => id).filter((id) => id.startsWith('retry'))).toEqual(expected);
  },
);

test('a block that no object uses does not hold a drain', async () => {
  const garage = await draining();
  garage.workersOf('id1').errors.push({ ...LOST, refcount: 0 });
  garage.resource.spec.storage.replicas = 3;
  garage.remove(3);
  await garage.runUntil(garage.isDrained);
  expect(garage.resource.status.members[3].departure).toBe('Drained');
});

test('the verification starts again when a remaining node restarts', async () => {
  const garage = await draining();
  await garage.until('Settling');
  garage.nodeObjects[0].pod.status.containerStatuses[0].restartCount = 1;
  await garage.pass(3600);
  expect(garage.phase()).toBe('SyncingMetadata');
});

test('a drain that would leave too few nodes removes no role', async () => {
  const garage = simulate(3);
  garage.annotate(garage.nodeObjects[0].node, 'drain');
  expect((await garage.pass()).actions).toEqual([]);
  expect(garage.condition(READY)).toMatchObject({
    status: 'False',
    reason: 'BelowReplicationFactor',
  });
});

test('without the annotation, a drained node gets its role back and must be drained again', async () => {
  const garage = await draining();
  await garage.runUntil(garage.isDrained);
  const { node } = garage.nodeObjects[3];
  node.metadata.annotations[`${GROUP}/drain`] = 'false';
  expect((await garage.pass()).actions.map(({ id }) => id)).toContain('apply layout 2');
  garage.annotate(node, 'drain');
  await garage.pass();
  expect([garage.isDrained(), garage.phase()]).toEqual([false, 'SyncingMetadata']);
});

test('a drain that is refused does not hold back a rollout', async () => {
  const garage = simulate(3);
  garage.annotate(garage.nodeObjects[2].node, 'drain');
  await garage.pass();
  expect(garage.condition('StorageDrainReady').reason).toBe('BelowReplicationFactor');
  garage.outdate();
  const { actions } = await garage.pass();
  expect(actions.map(({ id }) => id)).toEqual([expect.stringMatching(/^restart garage-storage-/)]);
});
