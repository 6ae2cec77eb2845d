import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { LOSS_ANNOTATION } from '../../../../crds/garage/index.js';
import { blockStatusOf } from '../../../../operator/controllers/garage/cluster/blocks.js';
import { queryWork } from '../../../../operator/controllers/garage/cluster/work.js';
import { eventually } from '../../../support/eventually.js';
import { plannedCondition } from './cluster-fixture.js';
import { bucketWithKey, startCluster, storeObjects } from './planned-cluster.js';

test("three nodes connect, leave someone else's staged change alone, and replace a node whose loss is acknowledged", async () => {
  const { resource, nodeObjects, garages, boot, pass, until } = await startCluster(3, {
    workers: { resyncWorkerCount: 3 },
  });
  const { api } = garages[0];
  await until('Applied', 'WorkersTuned');
  expect(await api.on(garages[2].id, 'GetWorkerVariable', {})).toMatchObject({
    'resync-worker-count': '3',
  });

  await api.post('UpdateClusterLayout', {
    roles: [{ id: garages[1].id, zone: 'theirs', capacity: 1e9, tags: [] }],
  });
  resource.spec.defaultNodeTags = ['ours'];
  const held = await until('ForeignChangesStaged');
  expect(plannedCondition(held).message).toContain(garages[1].id.slice(0, 16));
  expect(held.status).toMatchObject({
    clusterId: garages.map(({ id }) => id).sort()[0],
    stagedLayoutVersion: 2,
    layoutPreview: {
      nodesAdded: [],
      nodesModified: [garages[1].id],
      nodesRemoved: [],
      zonesAffected: ['default', 'theirs'],
    },
  });
  expect(await api.get('GetClusterLayout')).toMatchObject({
    version: 1,
    stagedRoleChanges: [{ zone: 'theirs' }],
  });
  await api.post('RevertClusterLayout');
  expect((await until('Applied')).status.layoutVersion).toBe(2);

  const lost = garages[1].id;
  await garages[1].stop();
  await until('Degraded', 'QuorumAtRisk');
  const key = await bucketWithKey(garages[0]);
  await boot(1);
  await until('NodeIdChanged');
  nodeObjects[1].node.metadata.annotations[LOSS_ANNOTATION] = 'true';
  const unacknowledged = await pass();
  expect([plannedCondition(unacknowledged).reason, unacknowledged.status.layoutVersion]).toEqual([
    'NodeIdChanged',
    2,
  ]);

  nodeObjects[1].node.metadata.annotations[LOSS_ANNOTATION] = lost;
  await until('Applied');
  const { version, roles } = await api.get('GetClusterLayout');
  expect([version, roles.map(({ id }) => id).sort()]).toEqual([
    3,
    garages.map(({ id }) => id).sort(),
  ]);
  await eventually(async () =>
    expect(await garages[1].s3(key, 'GET', '/images')).toMatchObject({ status: 200 }),
  );
}, 300_000);

test('a node with the only copy of its blocks may go only once the other has them', async () => {
  const { resource, nodeObjects, garages, pass } = await startCluster(2, {
    replication: { factor: 1 },
  });
  const key = await bucketWithKey(garages[0]);
  const objects = await storeObjects(garages[0], key);

  resource.spec.storage.replicas = 1;
  nodeObjects[1].node.metadata.deletionTimestamp = 'now';
  await eventually(async () => {
    const plan = await pass();
    // The condition is included so that a failure shows what the drain was waiting for.
    expect({ ...plan.status.members[1], condition: plannedCondition(plan) }).toEqual(
      expect.objectContaining({ departure: 'Drained' }),
    );
  });
  await garages[1].stop();
  for (const [index, text] of objects.entries()) {
    expect(await garages[0].s3(key, 'GET', `/images/${index}`)).toEqual({ status: 200, text });
  }
}, 300_000);

test('in degraded mode a node keeps its role until every process runs in consistent mode', async () => {
  const replication = { factor: 1, consistencyMode: 'degraded' };
  const { resource, nodeObjects, garages, pass } = await startCluster(2, { replication });
  const key = await bucketWithKey(garages[0]);
  const objects = await storeObjects(garages[0], key);
  async function expectHeld(reason: string) {
    const plan = await pass();
    expect((await garages[0].api.get('GetClusterLayout')).roles).toHaveLength(2);
    expect(plannedCondition(plan, 'StorageScaleDownBlocked')).toMatchObject({
      status: 'True',
      reason,
    });
  }

  resource.spec.storage.replicas = 1;
  nodeObjects[1].node.metadata.deletionTimestamp = 'now';
  await expectHeld('UnsafeConsistencyMode');

  const consistencyMode = 'consistent';
  resource.spec.replication.consistencyMode = consistencyMode;
  for (const [index, garage] of garages.entries()) {
    await expectHeld('WaitingForConsistentMode');
    await garage.restart({ replication: resource.spec.replication });
    nodeObjects[index].config = { pod: { consistencyMode }, template: { consistencyMode } };
  }
  await eventually(async () => expect((await pass()).status.members[1].departure).toBe('Drained'));
  await garages[1].stop();
  for (const [index, text] of objects.entries()) {
    expect(await garages[0].s3(key, 'GET', `/images/${index}`)).toEqual({ status: 200, text });
  }
}, 300_000);

test('a follower never writes the layout', async () => {
  const { resource, garages, pass } = await startCluster(1, { replication: { factor: 1 } });
  resource.spec.layoutManagement = { siteRole: 'Follower' };
  resource.spec.defaultNodeTags = ['new'];
  await pass();
  expect(await garages[0].api.get('GetClusterLayout')).toMatchObject({
    version: 1,
    stagedRoleChanges: [],
  });
});

test('a block that is lost is counted and named, unless a node does not answer', async () => {
  const [garage] = (await startCluster(1, { replication: { factor: 1 } })).garages;
  async function report(...others: string[]) {
    const ids = [garage.id, ...others];
    return blockStatusOf(await queryWork(garage.api, ids), ids);
  }
  await garage.s3(
    await bucketWithKey(garage),
    'PUT',
    '/images/a',
    randomBytes(8000).toString('hex'),
  );
  expect(await report()).toMatchObject({ blockErrors: 0, blockErrorDetails: undefined });

  const files = readdirSync(garage.dataFolder, { recursive: true });
  const file = files.find((name) => /[0-9a-f]{64}/.test(name));
  rmSync(join(garage.dataFolder, file));
  await garage.api.on('self', 'LaunchRepairOperation', { repairType: 'blocks' });
  await eventually(async () =>
    expect(await report()).toMatchObject({
      blockErrors: 1,
      blockErrorDetails: { topErrors: [{ blockHash: /[0-9a-f]{64}/.exec(file)[0] }] },
    }),
  );
  // A worker updates its queue length only after a step, so the length can lag behind the error.
  await eventually(async () => expect((await report()).resyncQueueLength).toBeGreaterThan(0));
  expect(await report('0'.repeat(64))).toEqual({});
});
