// These tests replace the disks of a pool's node in a cluster that has only as many nodes as copies.
// The node has one Kubernetes Node, so the other two Garage nodes are on claims.
import { readdir } from 'node:fs/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { CLUSTER, clusterAnnotations } from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { manifest, STORAGE } from '../crds/garage/resources.js';
import { GARAGE_IMAGE, useGarage } from './support/garage.js';
import { useObjects } from './support/garage-objects.js';
import { localPool, POOL_NODE, RESOURCES } from './support/garage-pool.js';
import { soon, useNamespace } from './support/namespace.js';

const { outOfService, replaceIdentity, verifyRedundancy } = clusterAnnotations;

const kube = useNamespace({ families: 'garage', podSecurity: 'privileged' });
const { until, untilReady } = useGarage(kube);
const objects = useObjects(kube);
const pool = localPool(kube);

const annotate = (annotations: object) =>
  kube.patch(CLUSTER, 'garage', { metadata: { annotations } });
const poolMemberIn = ({ members }) => members.find(({ name }) => name === POOL_NODE);

beforeAll(async () => {
  await pool.wipe();
  await Promise.all([pool.mark(), pool.labelNode()]);
  await kube.create(
    manifest(CLUSTER, {
      image: GARAGE_IMAGE,
      layoutManagement: { redundancyVerification: { quietPeriod: '2s', nodePause: '1s' } },
      storage: {
        ...STORAGE,
        replicas: 2,
        resources: RESOURCES,
        metadataAutoSnapshotInterval: 'off',
        nodeLocalPools: [pool.spec],
      },
    }),
  );
});

test('a node goes out of service only after a proof, and keeps its role', async () => {
  await untilReady();
  await objects.createBucketAndKey();
  await objects.store();
  await annotate({ [outOfService.key]: 'local/node' });
  const { layoutVersion } = await until(CLUSTER, 'garage', 'NodeOutOfService', 'NotVerified');

  await annotate({ [verifyRedundancy.key]: 'before the new disk' });
  const status = await until(CLUSTER, 'garage', 'NodeOutOfService', 'Stopped');
  expect(await kube.find(kinds.Pod, `${POOL_NODE}-0`)).toBeUndefined();
  expect([poolMemberIn(status).inLayout, status.layoutVersion]).toEqual([true, layoutVersion]);
  await objects.expectIntact();
});

test('on empty disks it replaces its old identity in one layout, and is filled again', async () => {
  await pool.wipe();
  await pool.mark();
  await annotate({ [outOfService.key]: null });
  const before = await until(CLUSTER, 'garage', 'StorageTopologyReady', 'NodeIdChanged');
  const { nodeId, strangerId } = poolMemberIn(before);

  await annotate({ [replaceIdentity.key]: `local/node/${nodeId}` });
  const after = await untilReady();
  expect(poolMemberIn(after).nodeId).toBe(strangerId);
  // Garage counts the old identity until the old layout is gone, and its count can be one poll behind.
  await soon(async () =>
    expect(await untilReady()).toMatchObject({
      layoutVersion: before.layoutVersion + 1,
      health: { storageNodes: 3 },
    }),
  );
  await annotate({ [verifyRedundancy.key]: 'after the new disk' });
  await soon(async () => {
    const files = await readdir(pool.spec.data.hostPath, { recursive: true });
    expect(files.filter((file) => /[\da-f]{64}/.test(file))).toHaveLength(8);
  });
  await objects.expectIntact();
});
