// Edge gateways of one storage cluster, in its namespace and at another site. The tests run in order.
import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { CLUSTER, KEY, NODE } from '../../../../../crds/garage/index.js';
import { kinds } from '../../../../../crds/kinds.js';
import { manifest, STORAGE } from '../../../../crds/garage/resources.js';
import { freshNamespace } from '../../../../support/cluster.js';
import { eventually } from '../../../../support/eventually.js';
import { conditionIn } from '../../../../support/resources.js';
import { accessSecret, RPC_SECRET, TOKEN } from '../real-garage.js';
import { Network } from './network.js';
import {
  adminTokenSecretRef,
  createBucket,
  createKey,
  LONG,
  REAL_PODS,
  rpcSecretRef,
  type Site,
  startSite,
  startSiteOperator,
} from './site.js';

jest.setTimeout(900_000);

const network = new Network();
const replication = { factor: 1 };
// A call to a gateway that stops meanwhile waits this long, and so does the layout change behind it.
const rpcTimeout = '15s';
const text = randomBytes(8000).toString('hex');
let operator, main: Site, far: Site, key;

beforeAll(async () => {
  main = await startSite(network, 1, 'main', await freshNamespace());
  far = await startSite(network, 2, 'far', await freshNamespace());
  operator = await startSiteOperator();
  for (const { kube } of [main, far])
    await kube.create(accessSecret([main.adminUrlFor(far)], { token: TOKEN, rpc: RPC_SECRET }));
  await main.kube.create(
    manifest(CLUSTER, {
      replication,
      // With one storage node, a dead gateway would leave Garage's key tables without a majority.
      storage: { ...STORAGE, ...REAL_PODS, replicas: 2, metadataAutoSnapshotInterval: 'off' },
      network: { rpcSecretRef, rpcTimeout },
      admin: { adminTokenSecretRef },
      publicEndpoint: { type: 'LoadBalancer' },
    }),
  );
  await main.until('StorageTopologyReady', 'Applied');
  await createBucket(main);
  key = await createKey(main, 'writer');
  await main.until('StorageRolloutReady', 'UpToDate');
  await eventually(async () =>
    expect((await main.s3(key, 'PUT', '/images/a', text)).status).toBe(200),
  );
});

afterAll(async () => {
  await operator?.stop();
  await Promise.all([main?.stop(), far?.stop()]);
});

const gatewayRoles = async () =>
  (await main.api.get('GetClusterLayout')).roles.filter(({ capacity }) => capacity === null);
const untilRoles = (count: number) =>
  eventually(async () => expect(await gatewayRoles()).toHaveLength(count), LONG);
const untilServed = (site: Site, credentials = key) =>
  eventually(
    async () =>
      expect(await site.s3(credentials, 'GET', '/images/a', undefined, 'edge')).toEqual({
        status: 200,
        text,
      }),
    LONG,
  );
const untilGone = ({ kube }: Site, kind, name: string) =>
  eventually(
    async () => expect((await kube.find(kind, name))?.status.conditions).toBeUndefined(),
    LONG,
  );

test('an edge gateway serves a bucket of its cluster, and its removal leaves no role behind', async () => {
  const spec = {
    replication,
    gateway: { ...REAL_PODS, replicas: 1 },
    connectTo: { clusterRef: { name: 'garage' } },
  };
  await main.kube.create(manifest(CLUSTER, spec, 'edge'));
  await main.until('GatewayConnected', 'Bidirectional', 'edge');
  await untilRoles(1);
  const edgeKey = await createKey(main, 'reader', 'edge');
  expect(edgeKey.endpoint).toBe(`http://edge.${main.kube.namespace}.svc.cluster.local:3900`);
  await untilServed(main, edgeKey);
  await eventually(async () =>
    expect(conditionIn(await main.kube.get(CLUSTER, 'edge'), 'Ready')).toMatchObject({
      status: 'True',
    }),
  );

  const own = { clusterRef: { name: 'edge' }, zone: 'rack', gateway: true };
  await main.kube.create(manifest(NODE, own, 'extra'));
  await main.until('Joined', 'InLayout', 'extra', NODE);
  await main.kube.delete(NODE, 'extra');
  await untilGone(main, NODE, 'extra');
  expect(await gatewayRoles()).toHaveLength(1);

  await main.kube.delete(CLUSTER, 'edge');
  await main.until('DeletionBlocked', 'KeysExist', 'edge');
  await main.kube.delete(KEY, 'reader');
  await untilGone(main, CLUSTER, 'edge');
  expect(await gatewayRoles()).toEqual([]);
  await main.until('StorageTopologyReady', 'Applied');
});

test('at another site, it is held while its factor differs, and joins once it can be reached', async () => {
  const connectTo = { adminApiEndpoint: main.adminUrlFor(far), adminTokenSecretRef, rpcSecretRef };
  const gateway = { ...REAL_PODS, replicas: 1, metadata: { type: 'EmptyDir' } };
  await far.kube.create(manifest(CLUSTER, { gateway, connectTo, network: { rpcTimeout } }, 'edge'));
  await far.until('GatewayConnected', 'FactorMismatch', 'edge');
  await far.until('AdminApiReady', 'Answering', 'edge');

  await far.edit({ replication }, 'edge');
  await far.until('GatewayConnected', 'ForwardOnly', 'edge');
  await far.until('StorageTopologyReady', 'WaitingForLayout', 'edge');
  expect(await gatewayRoles()).toEqual([]);
  await eventually(async () => {
    const { metadata } = await far.kube.get(kinds.Pod, 'edge-gateway-0-0');
    expect(metadata.labels['glance-operator/serving']).toBe('false');
  });

  await far.edit({ publicEndpoint: { type: 'LoadBalancer' } }, 'edge');
  await far.until('GatewayConnected', 'Bidirectional', 'edge');
  await untilServed(far);
});

test('the role of a lost identity is reported, and removed with autoApply', async () => {
  await far.until('StorageRolloutReady', 'UpToDate', 'edge');
  const { members } = await far.until('StorageTopologyReady', 'Applied', 'edge');
  await far.kube.delete(kinds.Pod, 'edge-gateway-0-0');
  await eventually(async () => {
    const { status } = await far.kube.get(CLUSTER, 'edge');
    expect(status.pendingGatewayTombstones).toContain(members[0].nodeId);
  }, LONG);
  await far.edit({ layoutManagement: { autoApply: true } }, 'edge');
  await far.until('GatewayTombstones', 'InOrder', 'edge');
  await far.until('StorageTopologyReady', 'Applied', 'edge');
  expect(await gatewayRoles()).toHaveLength(1);
  await untilServed(far);

  await far.kube.delete(CLUSTER, 'edge');
  await untilGone(far, CLUSTER, 'edge');
  expect(await gatewayRoles()).toEqual([]);
});
