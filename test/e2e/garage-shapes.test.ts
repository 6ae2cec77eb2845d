// These tests cover what the example leaves out: gateways, several disks, zones, tokens, and
// GarageNodes that the user writes.
import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import aws4 from 'aws4';
import { BUCKET, CLUSTER, KEY, NODE, TOKEN } from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { AdminApi } from '../../operator/controllers/garage/admin/api.js';
import { STAMP } from '../../operator/kube/owner-key.js';
import { clusterRef, manifest } from '../crds/garage/resources.js';
import { untilGone } from '../support/resources.js';
import { SHORT_PAUSES } from '../operator/controllers/garage/real-garage.js';
import { GARAGE_IMAGE, nodeIds, uids, useGarage } from './support/garage.js';
import { soon, useNamespace } from './support/namespace.js';

const kube = useNamespace({ families: 'garage' });
const { edit, pods, claims, until, untilReady } = useGarage(kube);
const resources = { requests: { cpu: '50m' }, limits: { memory: '256Mi' } };
const content = randomBytes(100_000).toString('hex');

async function entryOf(secret: string, key: string): Promise<string> {
  return atob((await kube.get(kinds.Secret, secret)).data[key]);
}

async function throughGateway(method: string, body?: string, name = 'file'): Promise<string> {
  const host = `garage-gateway.${kube.namespace}.svc.cluster.local:3900`;
  const request = { method, host, path: `/garage/${name}`, body, service: 's3', region: 'garage' };
  const { headers } = aws4.sign(request, {
    accessKeyId: await entryOf('writer', 'access-key-id'),
    secretAccessKey: await entryOf('writer', 'secret-access-key'),
  });
  const response = await fetch(`http://${host}${request.path}`, { method, headers, body });
  expect(response.status).toBe(200);
  return response.text();
}

const expectIntact = () => soon(async () => (await throughGateway('GET')) === content);

beforeAll(async () => {
  const paths = ['/data/a', '/data/b'].map((path) => ({
    path,
    capacity: '1Gi',
    volume: { size: '1Gi' },
  }));
  const cluster = {
    image: GARAGE_IMAGE,
    replication: { factor: 1 },
    layoutManagement: SHORT_PAUSES,
    zoneFrom: { nodeLabel: 'kubernetes.io/os' },
    admin: { adminTokenSecretRef: { name: 'token', key: 'admin-token' } },
    workers: { resyncWorkerCount: 2 },
    gateway: { replicas: 1, resources },
    storage: {
      replicas: 1,
      resources,
      metadata: { size: '1Gi' },
      data: { paths },
      pvcRetentionPolicy: { whenScaled: 'Delete' },
    },
  };
  await kube.create(manifest(CLUSTER, cluster));
  await kube.create(manifest(TOKEN, { clusterRef }, 'token'));
  await kube.create(manifest(BUCKET, { clusterRef }));
  await kube.create(
    manifest(KEY, { clusterRef, allBuckets: { read: true, write: true } }, 'writer'),
  );
});

test('a gateway serves what a node with two disks stores, in the zone of its host', async () => {
  expect(await untilReady(2)).toMatchObject({
    gatewayReadyReplicas: 1,
    members: [{ zone: 'linux' }, { zone: 'linux' }],
  });
  await until(CLUSTER, 'garage', 'WorkersTuned', 'Applied');
  await until(CLUSTER, 'garage', 'GatewayLayoutDegraded', 'InOrder');
  await until(KEY, 'writer', 'Ready', 'AllReady');
  await soon(() => throughGateway('PUT', content));
  await expectIntact();
  expect(await claims()).toHaveLength(4);
  await soon(async () => (await kube.get(CLUSTER, 'garage')).status.blockErrors === 0);
});

test("the GarageAdminToken's Secret opens the admin API", async () => {
  await until(TOKEN, 'token', 'Ready', 'AllReady');
  const api = new AdminApi(
    await entryOf('token', 'admin-endpoint'),
    await entryOf('token', 'admin-token'),
  );
  expect(await api.get('ListBuckets')).toMatchObject([{ globalAliases: ['garage'] }]);
});

test('another admin token reaches every pod, and no identity changes', async () => {
  const [before, old] = [await untilReady(2), uids(await pods())];
  await kube.create(manifest(TOKEN, { clusterRef }, 'next'));
  await edit({ admin: { adminTokenSecretRef: { name: 'next' } } });
  await soon(async () =>
    expect(uids(await pods()).filter((uid) => !old.includes(uid))).toHaveLength(2),
  );
  expect(nodeIds(await untilReady(2))).toEqual(nodeIds(before));
  await expectIntact();
});

test('a StatefulSet that is deleted comes back on its claims, with its identity', async () => {
  const [before, oldClaims] = [await untilReady(2), uids(await claims())];
  const old = (await kube.get(kinds.Pod, 'garage-storage-0-0')).metadata.uid;
  await kube.delete(kinds.StatefulSet, 'garage-storage-0');
  await soon(async () => !uids(await pods()).includes(old));
  expect(nodeIds(await untilReady(2))).toEqual(nodeIds(before));
  expect(uids(await claims())).toEqual(oldClaims);
});

test('a node that is deleted and then scaled away comes back to hand over its only copies', async () => {
  const name = 'garage-storage-1';
  const setFinalizers = async (change: (finalizers: string[]) => string[]) => {
    const { finalizers, resourceVersion } = (await kube.get(NODE, name)).metadata;
    await kube.patch(NODE, name, { metadata: { resourceVersion, finalizers: change(finalizers) } });
  };
  await edit({ storage: { replicas: 2 } });
  const { layoutVersion } = await untilReady(3);
  await until(KEY, 'writer', 'Ready', 'AllReady');
  // The objects are too large to be stored in the tables, and each node gets about half of them.
  const objects = Array.from({ length: 24 }, () => randomBytes(8000).toString('hex'));
  for (const [index, body] of objects.entries())
    await soon(() => throughGateway('PUT', body, `${index}`));

  // The finalizer keeps the operator from creating the node again before the replicas are lowered.
  await soon(() => setFinalizers((finalizers) => [...finalizers, 'example.test/hold']));
  await kube.delete(NODE, name);
  await soon(async () => expect(await kube.find(kinds.Pod, `${name}-0`)).toBeUndefined());
  await edit({ storage: { replicas: 1 } });
  await soon(async () => {
    const { metadata, status } = await kube.get(CLUSTER, 'garage');
    expect(status.observedGeneration).toBe(metadata.generation);
  });
  await soon(() =>
    setFinalizers((finalizers) => finalizers.filter((each) => each !== 'example.test/hold')),
  );

  await soon(async () => expect((await untilReady(2)).layoutVersion).toBe(layoutVersion + 1));
  expect(await kube.find(NODE, name)).toBeUndefined();
  for (const [index, body] of objects.entries())
    expect(await throughGateway('GET', undefined, `${index}`)).toBe(body);
});

test("under Manual, the only copy moves to a user's own node before the old one goes", async () => {
  const running = uids(await pods());
  const owned = async () => (await kube.list(NODE)).map(({ metadata }) => STAMP in metadata.labels);
  expect(await owned()).toEqual([true, true]);
  await edit({ layoutPolicy: 'Manual' });
  await soon(async () => expect(await owned()).toEqual([false, false]));
  await untilReady(2);
  expect(uids(await pods())).toEqual(running);

  const storage = { metadata: { size: '1Gi' }, data: { size: '2Gi' } };
  await kube.create(manifest(NODE, { clusterRef, zone: 'b', capacity: '2Gi', storage }, 'own'));
  await untilReady(3);
  await kube.delete(NODE, 'garage-storage-0');
  await untilGone(kube, NODE, 'garage-storage-0');
  await untilReady(2);
  await expectIntact();
  await soon(async () =>
    expect((await claims()).map(({ metadata }) => metadata.name)).toEqual([
      'data-own-0',
      'metadata-garage-gateway-0-0',
      'metadata-own-0',
    ]),
  );
});
