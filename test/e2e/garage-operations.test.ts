// One storage node holds the only copy of each object, so any mistake with its volumes loses data.
import { readdir } from 'node:fs/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { CLUSTER, NODE } from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { manifest } from '../crds/garage/resources.js';
import { request } from '../operator/controllers/garage/annotate.js';
import { useWriter, volumeFolderOf } from './support/garage-writer.js';
import { smallCluster, uids, useGarage } from './support/garage.js';
import { soon, useNamespace } from './support/namespace.js';

const kube = useNamespace({ families: 'garage' });
const { kubectl, edit, until, untilReady, annotate, pods, claims } = useGarage(kube);
const writer = useWriter(kube);
const FIRST = 'garage-storage-0';

beforeAll(async () => {
  await kube.create(manifest(CLUSTER, smallCluster({ replicas: 1, factor: 1 })));
  await untilReady(1);
  await writer.setUp(10);
});

test('on an IPv4 cluster, the first pod of a node listens without IPv6', async () => {
  expect(await untilReady(1)).toMatchObject({
    ipFamily: 'IPv4',
    buildInfo: { features: expect.arrayContaining(['lmdb']), rustVersion: expect.any(String) },
  });
  expect((await kube.get(kinds.StatefulSet, FIRST)).metadata.generation).toBe(1);
  const log = await kubectl('logs', `${FIRST}-0`);
  expect(log).toContain('listening on http://0.0.0.0:3900');
  expect(log).not.toContain('[::]');

  const { status } = await kube.get(NODE, FIRST);
  expect(uids(await claims()).sort()).toEqual(status.managedPVCs.map(({ uid }) => uid).sort());
  expect(Date.parse(status.lastSeen)).not.toBeNaN();
});

test('an operation on the node or on the cluster reaches the pod', async () => {
  expect(await request(kube, NODE, FIRST, { 'trigger-snapshot': 'true' })).toMatchObject({
    succeeded: true,
  });
  expect(await readdir(`${await volumeFolderOf(kube, 'metadata', FIRST)}/snapshots`)).not.toEqual(
    [],
  );
  expect(await request(kube, CLUSTER, 'garage', { 'trigger-repair': 'Versions' })).toMatchObject({
    message: `the repair was started on ${FIRST}`,
  });
  await soon(async () =>
    expect(await kubectl('logs', `${FIRST}-0`)).toContain('Repairing the versions table'),
  );
});

test('a template that is changed at zero replicas loses nothing, and a cycle moves the data to it', async () => {
  const before = uids(await pods());
  const paths = ['/data/a', '/data/b'].map((path) => ({ path, capacity: '1Gi' }));
  await writer.during(async () => {
    await kubectl('scale', 'garagecluster/garage', '--replicas=0');
    await until(CLUSTER, 'garage', 'StorageScaleDownBlocked', 'BelowReplicationFactor');
    await edit({ storage: { data: { size: null, paths } } });
    await kubectl('scale', 'garagecluster/garage', '--replicas=1');
    await until(CLUSTER, 'garage', 'VolumeTemplatesApplied', 'EarlierVolumesKept');
    await untilReady(1);
    expect(uids(await pods())).toEqual(before);

    await annotate(NODE, FIRST, 'cycle', 'true');
    await soon(async () => !(await kube.find(kinds.Pod, `${FIRST}-0`)));
  });
  await until(CLUSTER, 'garage', 'VolumeTemplatesApplied', 'AsRequested');
  await untilReady(1);
  const { status } = await kube.get(NODE, `${FIRST}-cycle`);
  expect(status.managedPVCs.map(({ name }) => name.replace(`-${FIRST}-cycle-0`, ''))).toEqual([
    'metadata',
    'data-0',
    'data-1',
  ]);
  await writer.expectAllReadable();
});
