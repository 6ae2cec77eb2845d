// These tests run the operator on a real API server. Pods are simulated, so no storage node ever
// answers, but the handles call a real Garage.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'smol-toml';
import { definitionOf } from '../../../../crds/definition.js';
import { CLUSTER, garageClusterKind, GRANT, KEY, NODE } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { isKubernetesAtLeast } from '../../../../tools/setup/toolchain.js';
import { clusterRef, manifest, STORAGE } from '../../../crds/garage/resources.js';
import { freshNamespace, ownCrds, startLocalCluster, steerPods } from '../../../support/cluster.js';
import { eventually } from '../../../support/eventually.js';
import { startOperator } from '../../../support/operator.js';
import { untilGone, untilReason } from '../../../support/resources.js';
import { accessSecret, RPC_SECRET, startFaultyProxy, startGarage, TOKEN } from './real-garage.js';

const FOREGROUND = { propagationPolicy: 'Foreground' };
const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
const ONE_NODE = { replication: { factor: 1 }, storage: { ...STORAGE, replicas: 1 } };

let cluster, operator, garage, proxy, oversized, deletedNamespace;

/** The CRD of a GarageCluster, with `change` applied to the schema of its stored version. */
function clusterCrd(change?: (spec) => unknown) {
  const crd = structuredClone(definitionOf(garageClusterKind));
  // No conversion webhook runs here.
  crd.spec.versions = crd.spec.versions.filter(({ storage }) => storage);
  delete crd.spec.conversion;
  change?.(crd.spec.versions[0].schema.openAPIV3Schema.properties.spec);
  return crd;
}

// This file changes a CRD and adds Nodes, so it needs a cluster of its own.
beforeAll(async () => {
  const unbounded = clusterCrd(
    (spec) => delete spec.properties.storage.properties.replicas.maximum,
  );
  const others = ownCrds().filter(({ metadata }) => metadata.name !== unbounded.metadata.name);
  [cluster, garage] = await Promise.all([
    startLocalCluster({ crds: [...others, unbounded] }),
    startGarage({ replication: { factor: 1 } }),
  ]);
  await garage.api.post('UpdateClusterLayout', {
    roles: [{ id: garage.id, zone: 'a', capacity: 1e9, tags: [] }],
  });
  await garage.api.post('ApplyClusterLayout', { version: 1 });
  proxy = await startFaultyProxy(garage.api);

  oversized = await freshNamespace(cluster);
  for (const name of ['corrected', 'deleted']) {
    const stored = manifest(
      CLUSTER,
      { ...ONE_NODE, storage: { ...STORAGE, replicas: 30_000_000 } },
      name,
    );
    stored.metadata.finalizers = ['garagecluster.garage.rajsingh.info/finalizer'];
    await oversized.create(stored);
  }
  const {
    spec: { versions },
  } = clusterCrd();
  await cluster.client.patch(unbounded, unbounded.metadata.name, { spec: { versions } });
  operator = await startOperator({
    kubeconfig: cluster.kubeconfig,
    flags: ['--kinds=garage', '--garage-admin-timeout=5s'],
  });
  // The handle in this namespace waits 30 s for its keys, which can pass while the other tests run.
  deletedNamespace = await deleteNamespaceWithKeys();
}, 300_000);

afterAll(async () => {
  await operator?.stop();
  proxy?.close();
  await Promise.all([garage?.stop(), cluster?.stop()]);
});

const podOf = (kube, node: string) => eventually(() => kube.get(kinds.Pod, `${node}-0`));

/** Waits until the garbage collector has done all that a foreground deletion makes it do. */
function untilCollected(kube, kind, name: string) {
  return eventually(async () =>
    expect((await kube.get(kind, name)).metadata.finalizers).not.toContain('foregroundDeletion'),
  );
}

async function expectRunning(kube, { metadata: { name, uid }, spec }) {
  const { metadata } = await kube.get(kinds.Pod, name);
  expect([metadata.uid, metadata.deletionTimestamp]).toEqual([uid, undefined]);
  await kube.get(kinds.ConfigMap, spec.volumes.find((each) => each.configMap).configMap.name);
  await kube.get(kinds.Secret, spec.containers[0].env.at(-1).valueFrom.secretKeyRef.name);
}

async function createHandle(kube) {
  await kube.create(accessSecret([proxy.url], { token: TOKEN, rpc: RPC_SECRET }));
  const connectTo = {
    adminApiEndpoint: proxy.url,
    adminTokenSecretRef: { name: 'access', key: 'token' },
    rpcSecretRef: { name: 'access', key: 'rpc' },
  };
  await kube.create(manifest(CLUSTER, { connectTo }));
}

async function issueKey(kube, ref: object = clusterRef): Promise<string> {
  await kube.create(manifest(KEY, { clusterRef: ref }, 'key'));
  await untilReason(kube, KEY, 'key', 'Ready', 'AllReady');
  return (await kube.get(KEY, 'key')).status.keyId;
}

/** Deletes a namespace whose handle has issued one key in it and one elsewhere. Returns its name. */
async function deleteNamespaceWithKeys(): Promise<string> {
  const [kube, tenant] = await Promise.all([freshNamespace(cluster), freshNamespace(cluster)]);
  const { namespace } = kube;
  await createHandle(kube);
  await kube.create(manifest(GRANT, { from: [{ kind: KEY.kind, namespace: tenant.namespace }] }));
  await Promise.all([issueKey(kube), issueKey(tenant, { ...clusterRef, namespace })]);
  await cluster.client.delete(kinds.Namespace, namespace);
  return namespace;
}

test('a stored cluster with millions of replicas is refused, and can be corrected or deleted', async () => {
  const kube = oversized;
  await untilReason(
    kube,
    CLUSTER,
    'corrected',
    'Reconciled',
    'InvalidSpec',
    /replicas.*at most 256/,
  );
  await kube.patch(CLUSTER, 'corrected', { spec: { storage: { replicas: 1 } } });
  await podOf(kube, 'corrected-storage-0');
  await expect(kube.patch(CLUSTER, 'corrected/scale', { spec: { replicas: 257 } })).rejects.toThrow(
    /256/,
  );
  // Without validation ratcheting, the API server refuses to remove an invalid resource's finalizer.
  if (!isKubernetesAtLeast(30))
    await kube.patch(CLUSTER, 'deleted', { spec: { storage: { replicas: 1 } } });
  for (const name of ['deleted', 'corrected']) {
    await kube.delete(CLUSTER, name);
    await untilGone(kube, CLUSTER, name);
  }
});

test('a foreground deletion leaves the pod of a node that is not drained, and its template follows the mode', async () => {
  const kube = await freshNamespace(cluster);
  const replication = { factor: 1, consistencyMode: 'degraded' };
  await kube.create(manifest(CLUSTER, { layoutPolicy: 'Manual', replication, storage: {} }));
  const storage = { ...STORAGE, dataFsync: true };
  await kube.create(manifest(NODE, { clusterRef, zone: 'a', capacity: '1Gi', storage }, 'own'));
  const pod = await podOf(kube, 'own');
  await eventually(async () => expect((await podOf(kube, 'own')).status.podIP).toBeDefined());
  await untilReason(kube, NODE, 'own', 'WorkloadReady', 'Running');

  await kube.delete(NODE, 'own', FOREGROUND);
  await untilCollected(kube, NODE, 'own');
  await untilReason(kube, NODE, 'own', 'DrainPrepared', 'Draining');
  await expectRunning(kube, pod);

  await kube.patch(CLUSTER, 'garage', { spec: { replication: { consistencyMode: 'consistent' } } });
  await eventually(async () => {
    const { volumes } = (await kube.get(kinds.StatefulSet, 'own')).spec.template.spec;
    const { data } = await kube.get(kinds.ConfigMap, volumes[0].configMap.name);
    expect(data['garage.toml']).toContain('consistency_mode = "consistent"');
  });

  await kube.delete(CLUSTER, 'garage');
  await untilGone(kube, NODE, 'own');
  await untilGone(kube, kinds.Pod, 'own-0');
});

test('deletionPolicy: Drain keeps the pods and claims, even from a foreground deletion', async () => {
  const kube = await freshNamespace(cluster);
  const storage = { ...ONE_NODE.storage, pvcRetentionPolicy: { whenDeleted: 'Delete' } };
  await kube.create(manifest(CLUSTER, { ...ONE_NODE, storage, deletionPolicy: 'Drain' }));
  const pod = await podOf(kube, 'garage-storage-0');
  const service = await eventually(() => kube.get(kinds.Service, 'garage'));
  const livingClaims = async () =>
    (await kube.list(kinds.PersistentVolumeClaim)).filter(
      ({ metadata }) => !metadata.deletionTimestamp,
    );

  await kube.delete(CLUSTER, 'garage', FOREGROUND);
  await untilCollected(kube, CLUSTER, 'garage');
  await untilReason(kube, CLUSTER, 'garage', 'DeletionBlocked', 'Draining');
  await expectRunning(kube, pod);
  expect((await kube.get(kinds.Service, 'garage')).metadata.uid).toBe(service.metadata.uid);
  expect(await livingClaims()).toHaveLength(2);

  const unset = { deletionPolicy: null, layoutManagement: { siteRole: 'Follower' } };
  await kube.patch(CLUSTER, 'garage', { spec: unset });
  await untilReason(kube, CLUSTER, 'garage', 'DeletionBlocked', 'DeletionPolicyRequired');
  await kube.patch(CLUSTER, 'garage', { spec: { deletionPolicy: 'Destroy' } });
  await untilGone(kube, CLUSTER, 'garage');
  await untilGone(kube, kinds.Pod, pod.metadata.name);
  expect(await livingClaims()).toEqual([]);
});

test('what an earlier release made is made safe in place: the claims and a published admin port', async () => {
  const kube = await freshNamespace(cluster);
  const labels = {
    'app.kubernetes.io/name': 'garage',
    'app.kubernetes.io/instance': 'garage',
    'app.kubernetes.io/managed-by': 'garage-operator',
    'garage.rajsingh.info/cluster': 'garage',
  };
  const claim = (name: string, claimLabels: object) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, labels: claimLabels },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  await kube.create(claim('data-garage-storage-0-0', labels));
  await kube.create(claim('data-garage-storage-7-0', labels));
  await kube.create(claim('users-own', { 'garage.rajsingh.info/cluster': 'garage' }));
  await kube.create(manifest(CLUSTER, ONE_NODE));
  await eventually(async () => {
    const claims = await kube.list(kinds.PersistentVolumeClaim);
    expect(
      claims.map(({ metadata }) => [metadata.name, metadata.annotations?.[SYNC_OPTIONS]]),
    ).toEqual([
      ['data-garage-storage-0-0', 'Prune=false,Delete=false'],
      ['data-garage-storage-7-0', 'Prune=false,Delete=false'],
      ['metadata-garage-storage-0-0', 'Prune=false,Delete=false'],
      ['users-own', undefined],
    ]);
  });
  const { metadata } = await kube.get(kinds.Secret, 'garage-rpc-secret');
  expect(metadata.annotations[SYNC_OPTIONS]).toContain('Prune=false');

  await kube.patch(CLUSTER, 'garage', { spec: { network: { service: { type: 'LoadBalancer' } } } });
  await eventually(async () => {
    const [main, admin] = await Promise.all(
      ['garage', 'garage-admin'].map((name) => kube.get(kinds.Service, name)),
    );
    expect(
      [main, admin].map(({ spec }) => [spec.type, ...spec.ports.map(({ port }) => port)]),
    ).toEqual([
      ['LoadBalancer', 3900, 3902],
      ['ClusterIP', 3903],
    ]);
  });
  expect((await kube.get(CLUSTER, 'garage')).status.endpoints.admin).toMatch(/^garage-admin\./);
  await kube.delete(CLUSTER, 'garage');
});

test('a silent manifest gets spreading, metadata fsync and snapshots', async () => {
  const kube = await freshNamespace(cluster);
  await kube.create(manifest(CLUSTER, ONE_NODE));
  const { spec } = await podOf(kube, 'garage-storage-0');
  const { configMap } = spec.volumes.find((each) => each.configMap);
  const { data } = await kube.get(kinds.ConfigMap, configMap.name);
  expect({ ...parse(data['garage.toml']), spread: spec.topologySpreadConstraints }).toMatchObject({
    metadata_fsync: true,
    metadata_auto_snapshot_interval: '6h',
    spread: [{ topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' }],
  });
  await kube.delete(CLUSTER, 'garage');
});

test('the default budget stays while a pod has no host, and goes once a host is shared', async () => {
  const kube = await freshNamespace(cluster);
  await steerPods(kube, { behaviour: 'unschedulable' });
  await kube.create(
    manifest(CLUSTER, { replication: { factor: 2 }, storage: { ...STORAGE, replicas: 2 } }),
  );
  const bind = (ordinal: number, host: string) =>
    eventually(async () => {
      await cluster.client.apply({ apiVersion: 'v1', kind: 'Node', metadata: { name: host } });
      const name = `garage-storage-${ordinal}-0`;
      const body = {
        apiVersion: 'v1',
        kind: 'Binding',
        metadata: { name },
        target: { name: host },
      };
      await kube.request('POST', await kube.pathOf(kinds.Pod, `${name}/binding`), { body });
    });
  await Promise.all([bind(0, 'a'), bind(1, 'b')]);
  const budget = await eventually(() => kube.get(kinds.PodDisruptionBudget, 'garage'));
  expect(budget.spec.minAvailable).toBe(1);

  await kube.delete(kinds.Pod, 'garage-storage-1-0', { gracePeriodSeconds: 0 });
  // The edit is seen after the pod has gone, and its ConfigMap shows that the stack has run since.
  await kube.patch(CLUSTER, 'garage', { spec: { storage: { dataFsync: true } } });
  await eventually(async () =>
    expect(JSON.stringify(await kube.list(kinds.ConfigMap))).toContain('\\ndata_fsync'),
  );
  expect((await kube.get(kinds.PodDisruptionBudget, 'garage')).metadata.uid).toBe(
    budget.metadata.uid,
  );

  await eventually(async () => {
    await Promise.all(
      [0, 1].map(async (ordinal) => {
        if (!(await podOf(kube, `garage-storage-${ordinal}`)).spec.nodeName)
          await bind(ordinal, 'a');
      }),
    );
    expect(await kube.find(kinds.PodDisruptionBudget, 'garage')).toBeUndefined();
  });
  await untilReason(kube, CLUSTER, 'garage', 'CopiesSpread', 'SharedHost', /run on a/);
  await kube.delete(CLUSTER, 'garage');
});

test('a handle that is deleted waits for its key, which is then revoked', async () => {
  const kube = await freshNamespace(cluster);
  await createHandle(kube);
  const id = await issueKey(kube);
  await kube.delete(CLUSTER, 'garage');
  await untilReason(kube, CLUSTER, 'garage', 'DeletionBlocked', 'KeysExist', /\/key$/);
  expect(await garage.api.find('GetKeyInfo', { id })).toBeDefined();

  await kube.delete(KEY, 'key');
  await untilGone(kube, CLUSTER, 'garage');
  expect(await garage.api.find('GetKeyInfo', { id })).toBeUndefined();
});

test('an admin call ends at the time-out that the flag sets, and the condition names the flag', async () => {
  const kube = await freshNamespace(cluster);
  proxy.fault = () => sleep(7000);
  await createHandle(kube);
  await untilReason(
    kube,
    CLUSTER,
    'garage',
    'AdminApiReady',
    'NoAnswer',
    /over 5s.*--garage-admin-timeout/,
  );
  proxy.fault = undefined;
  await untilReason(kube, CLUSTER, 'garage', 'AdminApiReady', 'Answering');
});

test('a namespace goes although its handle has keys, in it and elsewhere', async () => {
  await untilGone(cluster.client, kinds.Namespace, deletedNamespace);
});
