import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { BUCKET, CLUSTER, KEY, LOSS_ANNOTATION, NODE } from '../../crds/garage/index.js';
import { glanceKind } from '../../crds/glance/index.js';
import { kinds } from '../../crds/kinds.js';
import { inCheckout } from '../../tools/checkout.js';
import { manifestsIn } from '../../tools/cluster/manifests.js';
import { DEFAULT_RELEASE } from '../../tools/images/glance.js';
import { KUBECONFIG } from '../../tools/node/addresses.js';
import { accountSecrets, createAccount, glanceManifest } from '../../tools/node/manifests.js';
import { MiB, serviceUrl } from '../../tools/node/openstack.js';
import { folderOf } from '../../tools/node/volumes.js';
import { clusterRef, manifest } from '../crds/garage/resources.js';
import { SHORT_PAUSES } from '../operator/controllers/garage/real-garage.js';
import { runDiff } from '../support/diff.js';
import { conditionIn } from '../support/resources.js';
import { GARAGE_IMAGE, nodeIds, uids, useGarage } from './support/garage.js';
import { FRUGAL, withSpec } from './support/glance.js';
import { Images, type StoredImage } from './support/images.js';
import { soon, uniqueName, useNamespace } from './support/namespace.js';

const kube = useNamespace({ families: 'glance,garage' });
const images = new Images(serviceUrl('glance', kube.namespace));
let image: StoredImage;

const { kubectl, edit, pods, claims, until, untilReady } = useGarage(kube);

async function blocksOn(ordinal: number): Promise<number> {
  const { spec } = await kube.get(kinds.PersistentVolumeClaim, `data-garage-storage-${ordinal}-0`);
  const files = await readdir(folderOf(spec.volumeName), { recursive: true });
  return files.filter((file) => /[0-9a-f]{64}(\.zst)?$/.test(file)).length;
}

// This applies the example with the images and the neighbours of Glance that the test node has.
beforeAll(async () => {
  const account = await createAccount({ name: uniqueName() });
  const overrides = {
    GarageCluster: { image: GARAGE_IMAGE, layoutManagement: SHORT_PAUSES },
    Glance: withSpec(glanceManifest('glance', DEFAULT_RELEASE, account), FRUGAL).spec,
  };
  for (const secret of accountSecrets(account)) await kube.apply(secret);
  for (const written of manifestsIn(inCheckout('examples/garage'))) {
    if (!written.spec) continue;
    const moved = JSON.stringify(written).replace(
      /(?<="|garage\.)openstack(?="|\.svc)/g,
      kube.namespace,
    );
    await kube.apply(withSpec(JSON.parse(moved), overrides[written.kind]));
  }
});

test('the example gives three nodes, a bucket and a key', async () => {
  expect(await untilReady()).toMatchObject({
    phase: 'Running',
    layoutVersion: 1,
    health: { healthy: true },
  });
  await until(CLUSTER, 'garage', 'CopiesSpread', 'SharedHost');
  await until(CLUSTER, 'garage', 'MetadataSnapshotsEnabled', 'Default');
  await until(BUCKET, 'images', 'Ready', 'AllReady');
  await until(KEY, 'glance-s3', 'Ready', 'AllReady');
});

test('its Glance stores an image there', async () => {
  await until(glanceKind, 'glance', 'Ready', 'AllReady');
  image = await images.store(24 * MiB);
  await images.expectIntact(image);
  await soon(async () => expect(await blocksOn(2)).toBeGreaterThanOrEqual(24));
});

test('diff reads the bucket through a port-forward', async () => {
  const { apiVersion, kind, spec } = await kube.get(BUCKET, 'images');
  const edited = { ...spec, quotas: { maxObjects: 1000 } };
  const { code, output } = await runDiff(KUBECONFIG, kube.namespace, [
    { apiVersion, kind, metadata: { name: 'images' }, spec: edited },
  ]);
  expect(output).toContain('The operator would also set the quotas.');
  expect(code).toBe(1);
});

test('with one node dead, the image is served and keys and buckets are issued', async () => {
  const suspend = (suspended: boolean) =>
    kube.patch(NODE, 'garage-storage-0', { spec: { maintenance: { suspended } } });
  await suspend(true);
  await until(NODE, 'garage-storage-0', 'Suspended', 'Maintenance');
  await kubectl('scale', 'statefulset/garage-storage-0', '--replicas=0');
  await kubectl('delete', 'pod/garage-storage-0-0', '--grace-period=1', '--ignore-not-found');
  await until(CLUSTER, 'garage', 'QuorumAtRisk', 'Degraded');

  await images.expectIntact(image);
  for (const { apiVersion, kind } of [BUCKET, KEY]) {
    await kube.create({
      apiVersion,
      kind,
      metadata: { name: 'late' },
      spec: { clusterRef: { name: 'garage' } },
    });
    await until({ apiVersion, kind }, 'late', 'Ready', 'AllReady');
  }
  await suspend(false);
  expect(await untilReady()).toMatchObject({ layoutVersion: 1 });
});

test('a new config and larger claims restart one node at a time, on the same claims', async () => {
  const [before, oldPods, oldClaims] = [
    await untilReady(),
    uids(await pods()),
    uids(await claims()),
  ];
  await edit({ blocks: { compressionLevel: 'none' }, storage: { metadata: { size: '3Gi' } } });
  let fewest = 3;
  await soon(async () => {
    const running = (await pods()).filter(
      ({ metadata, status }) => !metadata.deletionTimestamp && status.phase === 'Running',
    );
    fewest = Math.min(fewest, running.length);
    expect(uids(running).filter((uid) => !oldPods.includes(uid))).toHaveLength(3);
  });
  expect(fewest).toBe(2);
  expect(nodeIds(await untilReady())).toEqual(nodeIds(before));
  expect(uids(await claims())).toEqual(oldClaims);
  const grown = await kube.get(kinds.PersistentVolumeClaim, 'metadata-garage-storage-1-0');
  expect(grown.status.capacity.storage).toBe('3Gi');
  await images.expectIntact(image);
});

test('it scales to four nodes and back, but not below the factor', async () => {
  await kubectl('scale', 'garagecluster/garage', '--replicas=4');
  await untilReady(4);
  const second = await images.store(24 * MiB);
  await soon(async () => expect(await blocksOn(3)).toBeGreaterThan(0));

  await kubectl('scale', 'garagecluster/garage', '--replicas=3');
  expect(await untilReady(3)).toMatchObject({ layoutVersion: 3 });
  // Each remaining node lacked about a quarter of the second image's blocks, and must have fetched
  // them before the fourth node stopped.
  for (const ordinal of [0, 1, 2]) expect(await blocksOn(ordinal)).toBeGreaterThanOrEqual(48);
  expect(await claims()).toHaveLength(8);
  await Promise.all([images.expectIntact(image), images.expectIntact(second)]);

  await kubectl('scale', 'garagecluster/garage', '--replicas=2');
  await until(CLUSTER, 'garage', 'StorageScaleDownBlocked', 'BelowReplicationFactor');
  expect((await kube.list(NODE)).map(({ metadata }) => metadata.deletionTimestamp)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  await kubectl('scale', 'garagecluster/garage', '--replicas=3');
});

test('pods that all return with new addresses reconnect, with no layout change', async () => {
  const [before, addresses] = [
    await untilReady(),
    (await pods()).map(({ status }) => status.podIP),
  ];
  await kubectl('delete', 'pods', '--selector=garage.rajsingh.info/cluster', '--grace-period=1');
  expect(await untilReady()).toMatchObject({ layoutVersion: before.layoutVersion });
  expect((await pods()).filter(({ status }) => addresses.includes(status.podIP))).toEqual([]);
  await images.expectIntact(image);
});

test('a node that lost its disk is named, and replaced once that is acknowledged', async () => {
  const before = await untilReady();
  const { spec } = await kube.get(kinds.PersistentVolumeClaim, 'metadata-garage-storage-1-0');
  const folder = folderOf(spec.volumeName);
  for (const file of await readdir(folder)) await rm(join(folder, file), { recursive: true });
  await kubectl('delete', 'pod/garage-storage-1-0', '--grace-period=1');

  const status = await until(CLUSTER, 'garage', 'StorageTopologyReady', 'NodeIdChanged');
  expect(status.layoutVersion).toBe(before.layoutVersion);
  const acknowledgement = `${LOSS_ANNOTATION}=${nodeIds(before)[1]}`;
  expect(conditionIn({ status }, 'StorageTopologyReady').message).toContain(acknowledgement);
  await images.expectIntact(image);

  await kubectl('annotate', 'garagenode/garage-storage-1', acknowledgement);
  const after = await untilReady();
  expect(after.layoutVersion).toBe(before.layoutVersion + 1);
  expect(nodeIds(after)[1]).not.toBe(nodeIds(before)[1]);
  await images.expectIntact(image);
});

test('a node that is deleted in degraded mode stays until every pod has restarted in consistent mode', async () => {
  const setMode = (consistencyMode: string) => edit({ replication: { consistencyMode } });
  const storage = { metadata: { size: '1Gi' }, data: { size: '100Gi' } };
  await kube.create(
    manifest(NODE, { clusterRef, zone: 'default', capacity: '100Gi', storage }, 'own'),
  );
  await untilReady(4);
  // This comes first, because a degraded Garage may miss a part that it has just been given.
  const second = await images.store(24 * MiB);
  await setMode('degraded');
  const before = await untilReady(4);
  const pod = await kube.get(kinds.Pod, 'own-0');

  await kube.delete(NODE, 'own', { propagationPolicy: 'Foreground' });
  const held = await until(CLUSTER, 'garage', 'StorageScaleDownBlocked', 'UnsafeConsistencyMode');
  expect(held.layoutVersion).toBe(before.layoutVersion);
  const { metadata } = await kube.get(kinds.Pod, 'own-0');
  expect([metadata.uid, metadata.deletionTimestamp]).toEqual([pod.metadata.uid, undefined]);

  await setMode('consistent');
  await soon(async () => expect(await kube.find(NODE, 'own')).toBeUndefined());
  expect(await untilReady(3)).toMatchObject({ layoutVersion: before.layoutVersion + 1 });
  await Promise.all([images.expectIntact(image), images.expectIntact(second)]);
});

test('a deleted cluster serves until its keys are revoked, and leaves its claims', async () => {
  await kube.delete(BUCKET, 'images');
  await until(BUCKET, 'images', 'DeletionBlocked', 'BucketNotEmpty');
  await kube.delete(CLUSTER, 'garage', { propagationPolicy: 'Foreground' });
  await until(CLUSTER, 'garage', 'DeletionBlocked', 'KeysExist');
  await images.expectIntact(image);

  await kubectl('delete', 'garagekeys', '--all', '--wait=false');
  await soon(async () => expect([...(await pods()), ...(await kube.list(NODE))]).toEqual([]));
  expect((await claims()).filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(10);
});
