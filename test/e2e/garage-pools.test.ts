// These tests follow one node-local pool from its first pod to its removal. It starts with the only
// copy of every object, so an object that is read back has come from its folders.
import { readdir } from 'node:fs/promises';
import { expect, test } from '@jest/globals';
import { CLUSTER, NODE } from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { manifest, STORAGE } from '../crds/garage/resources.js';
import { GARAGE_IMAGE, nodeIds, uids, useGarage } from './support/garage.js';
import { useObjects } from './support/garage-objects.js';
import { localPool, POOL_NODE, RESOURCES } from './support/garage-pool.js';
import { soon, useNamespace } from './support/namespace.js';

const kube = useNamespace({ families: 'garage', podSecurity: 'baseline' });
const { edit, pods, claims, until, untilReady } = useGarage(kube);
const objects = useObjects(kube);
const pool = localPool(kube);

const untilPools = (reason: string) => until(CLUSTER, 'garage', 'NodeLocalPoolsReady', reason);

test("a pool waits for the namespace's consent, for a Node and for its disks", async () => {
  await pool.wipe();
  await kube.create(
    manifest(CLUSTER, {
      image: GARAGE_IMAGE,
      replication: { factor: 1 },
      layoutManagement: { redundancyVerification: { quietPeriod: '2s', nodePause: '1s' } },
      storage: {
        ...STORAGE,
        replicas: 0,
        resources: RESOURCES,
        metadataAutoSnapshotInterval: 'off',
        nodeLocalPools: [pool.spec],
      },
    }),
  );
  await untilPools('HostPathsNotAllowed');
  const labels = { 'pod-security.kubernetes.io/enforce': 'privileged' };
  await kube.patch(kinds.Namespace, kube.namespace, { metadata: { labels } });
  await untilPools('WaitingForMembers');
  expect(await kube.list(NODE)).toEqual([]);

  await pool.labelNode();
  await soon(async () => {
    const reasons = (await kube.list(kinds.Event)).map(({ reason }) => reason);
    expect(reasons).toContain('FailedMount');
    expect(JSON.stringify((await untilPools('MembersNotReady')).conditions)).toContain(
      `${pool.spec.metadata.hostPath}/.garage-volume-id`,
    );
  });
  expect(await readdir(pool.spec.metadata.hostPath)).toEqual([]);

  await pool.mark();
  expect(await untilReady(1)).toMatchObject({ scaleReplicas: 0, members: [{ name: POOL_NODE }] });
  await untilPools('AllReady');
  expect(await claims()).toEqual([]);
});

test('its pod is deleted, and returns with the same id and data', async () => {
  await objects.createBucketAndKey();
  await objects.store();
  const [before, [old]] = [await untilReady(1), uids(await pods())];
  await kube.delete(kinds.Pod, `${POOL_NODE}-0`);
  await soon(async () => expect(uids(await pods())).toEqual([expect.not.stringMatching(old)]));
  const after = await untilReady(1);
  expect([nodeIds(after), after.layoutVersion]).toEqual([nodeIds(before), before.layoutVersion]);
  await objects.expectIntact();
});

test('a pool that is removed runs on until another node has its only copies', async () => {
  const running = uids(await pods());
  await edit({ storage: { nodeLocalPools: null } });
  await until(CLUSTER, 'garage', 'StorageScaleDownBlocked', 'BelowReplicationFactor');
  expect(uids(await pods())).toEqual(running);

  await edit({ storage: { replicas: 1 } });
  await soon(async () => expect(await kube.find(NODE, POOL_NODE)).toBeUndefined());
  expect(await untilReady(1)).toMatchObject({ members: [{ name: 'garage-storage-0' }] });
  await untilPools('NoPools');
  await objects.expectIntact();
  expect(await readdir(pool.spec.metadata.hostPath)).toContain('node_key');
});
