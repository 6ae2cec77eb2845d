// These tests take over a running cluster from a stand-in for the upstream operator. Its pods run as
// root, on volumes that ignore `fsGroup`.
import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { BUCKET, CLUSTER, KEY, NODE, TOKEN } from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { AdminApi } from '../../operator/controllers/garage/admin/api.js';
import { writeSettings } from '../../tools/node/daemon.js';
import { uids, useGarage } from './support/garage.js';
import { useObjects } from './support/garage-objects.js';
import { localPool, POOL_NODE } from './support/garage-pool.js';
import { soon, startOperator, useNamespace } from './support/namespace.js';
import { ADMIN_TOKEN, installAsUpstream, userManifestOf } from './support/upstream-garage.js';

const kube = useNamespace({ operator: false, families: 'garage', podSecurity: 'privileged' });
const { pods, claims, kubectl, until, untilReady } = useGarage(kube);
const objects = useObjects(kube);
const pool = localPool(kube);

let operator, upstream, before;

/** What must be the same after the takeover. */
async function lasting() {
  const secrets = await Promise.all(
    ['garage-rpc-secret', 'token', 'writer'].map((name) => kube.get(kinds.Secret, name)),
  );
  const [rpc, token, writer] = secrets.map(({ data }) => data);
  return {
    uids: uids([...(await claims()), ...secrets, ...(await kube.list(NODE))]),
    values: [rpc, token, writer['access-key-id'], writer['secret-access-key']],
    address: (await kube.get(kinds.Service, 'garage')).spec.clusterIP,
  };
}

beforeAll(async () => {
  await pool.wipe();
  await Promise.all([pool.mark(), pool.labelNode()]);
  upstream = await installAsUpstream(kube, pool.spec);
  await objects.store();
  before = { lasting: await lasting(), pods: uids(await pods()) };
});

afterAll(() => operator?.stop('SIGTERM'));

test('diff names every pod that would restart, and restarts none', async () => {
  const file = writeSettings(`${kube.namespace}.json`, userManifestOf(pool.spec));
  const { stdout, stderr, status } = spawnSync(
    'glance-operator',
    ['diff', '-n', kube.namespace, file],
    { encoding: 'utf8' },
  );
  for (const name of ['storage-0', 'storage-1', 'gateway-0'])
    expect(stdout).toContain(`Pods restart: StatefulSet ${kube.namespace}/garage-${name}.`);
  expect(stdout).toMatch(/these pods restart, one at a time: .*garage-storage-local-/);
  expect(stdout).toContain('kubectl delete daemonset garage-storage-local --cascade=orphan');
  expect(stdout).not.toMatch(/\(replace\)|Admission refuses/);
  expect({ status, stderr }).toMatchObject({ status: 1 });
  expect(uids(await pods())).toEqual(before.pods);
});

test("a pool's pod is left alone while its DaemonSet exists", async () => {
  operator = await startOperator(kube.namespace, 'garage');
  await until(CLUSTER, 'garage', 'TakenOver', 'DaemonSetExists');
  await until(NODE, POOL_NODE, 'WorkloadReady', 'WaitingForRollout');
  await soon(async () =>
    expect(uids(await pods()).filter((uid) => before.pods.includes(uid))).toHaveLength(1),
  );
  expect(await kube.find(kinds.StatefulSet, POOL_NODE)).toBeUndefined();
  await objects.expectIntact();
});

test('the claims, node ids, secrets, bucket and key stay', async () => {
  await kubectl('delete', 'daemonset', 'garage-storage-local', '--cascade=orphan');
  await until(CLUSTER, 'garage', 'TakenOver', 'Completed');
  const { members, conditions } = await untilReady(4);
  expect(Object.fromEntries(members.map(({ name, nodeId }) => [name, nodeId]))).toEqual(
    upstream.ids,
  );
  expect(conditions.map(({ reason }) => reason)).not.toContain('AnnotationRefused');
  expect((await until(BUCKET, 'garage', 'Ready', 'AllReady')).bucketId).toBe(upstream.bucketId);
  expect((await until(KEY, 'writer', 'Ready', 'AllReady')).keyId).toBe(upstream.accessKeyId);
  await until(TOKEN, 'token', 'Ready', 'AllReady');
  expect(await lasting()).toEqual(before.lasting);
  await objects.expectIntact();
});

test("none of the upstream operator's finalizers, volumes, copies or tokens is left", async () => {
  for (const { metadata } of await claims()) {
    expect(metadata.finalizers).toEqual(['kubernetes.io/pvc-protection']);
    expect(metadata.ownerReferences ?? []).toEqual([]);
  }
  const volumes = (await pods()).flatMap(({ spec }) => spec.volumes);
  expect(volumes.filter(({ secret }) => secret)).toEqual([]);
  expect((await kube.get(NODE, 'garage-storage-0')).spec.env).toBeUndefined();
  expect((await kube.get(NODE, POOL_NODE)).spec.network).toBeUndefined();
  await soon(async () => {
    const all = [...(await kube.list(kinds.Secret)), ...(await kube.list(kinds.ConfigMap))];
    expect(all.map(({ metadata }) => metadata.name).join()).not.toContain('0123456789ab');
  });
  const api = new AdminApi(`http://garage.${kube.namespace}.svc.cluster.local:3903`, ADMIN_TOKEN);
  // A deletion needs only a majority of the nodes, and the others catch up every ten seconds.
  await soon(async () => {
    const tokens = await api.get('ListAdminTokens');
    expect(tokens.filter(({ id }) => id).map(({ name }) => name)).toEqual(["a user's token"]);
  }, 60_000);
});
