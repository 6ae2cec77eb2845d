// Three zones on two API servers with an operator each. The tests build on each other, in order.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { CLUSTER, GROUP } from '../../../../../crds/garage/index.js';
import { kinds } from '../../../../../crds/kinds.js';
import { AdminApi } from '../../../../../operator/controllers/garage/admin/api.js';
import { manifest, STORAGE } from '../../../../crds/garage/resources.js';
import { freshNamespace, ownCrds, startLocalCluster } from '../../../../support/cluster.js';
import { eventually } from '../../../../support/eventually.js';
import { conditionIn } from '../../../../support/resources.js';
import { accessSecret, RPC_SECRET, SHORT_PAUSES, TOKEN } from '../real-garage.js';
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
const objects = new Map<string, string>();
let second, operators, key, east: Site, west: Site, north: Site, sites: Site[];

beforeAll(async () => {
  second = await startLocalCluster({ crds: ownCrds() });
  const first = await freshNamespace();
  // The clusters of east and west have the same name and namespace, and so do their nodes.
  await second.client.create({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: first.namespace },
  });
  sites = [east, west, north] = [
    await startSite(network, 1, 'east', first),
    await startSite(network, 2, 'west', second.client.in(first.namespace)),
    await startSite(network, 3, 'north', await freshNamespace(second)),
  ];
  operators = await Promise.all([
    startSiteOperator(),
    startSiteOperator({ kubeconfig: second.kubeconfig }),
  ]);
});

afterAll(async () => {
  await Promise.all(operators?.map((operator) => operator.stop()) ?? []);
  await Promise.all(sites?.map((site) => site.stop()) ?? []);
  await second?.stop();
});

async function create(site: Site) {
  const urls = sites.map((each) => each.adminUrlFor(site));
  await site.kube.create(accessSecret(urls, { token: TOKEN, rpc: RPC_SECRET }));
  const spec = {
    zone: site.zone,
    storage: {
      ...STORAGE,
      ...REAL_PODS,
      replicas: 1,
      metadataFsync: false,
      metadataAutoSnapshotInterval: 'off',
    },
    network: { rpcSecretRef },
    admin: { adminTokenSecretRef },
    publicEndpoint: { type: 'LoadBalancer', loadBalancer: { perNode: site !== east } },
    remoteClusters: sites.map(({ zone }, index) => ({
      name: zone,
      zone,
      connection: { adminApiEndpoint: urls[index] },
    })),
    layoutManagement: { ...SHORT_PAUSES, drain: { unverifiedPeersPolicy: 'AssumeConsistent' } },
  };
  await site.kube.create(manifest(CLUSTER, spec));
}

async function untilSettled(among = sites) {
  for (const site of among) {
    await site.until('StorageTopologyReady', 'Applied');
    await site.until('RemoteClustersHealthy', 'AllConnected');
    await site.until('StorageRolloutReady', 'UpToDate');
  }
}

/** The objects are too large to be stored in the tables, so each is one block. */
async function store(site: Site, count: number) {
  for (let index = 0; index < count; index++) {
    const [path, body] = [`/images/${objects.size}`, randomBytes(8000).toString('hex')];
    expect(await site.s3(key, 'PUT', path, body)).toMatchObject({ status: 200 });
    objects.set(path, body);
  }
}

async function expectAllObjectsAt(site: Site) {
  for (const [path, text] of objects)
    expect(await site.s3(key, 'GET', path)).toEqual({ status: 200, text });
}

const zonesIn = ({ roles }) => roles.map(({ zone }) => zone).sort();
const layoutAt = (site: Site) => site.api.get('GetClusterLayout');
const filesOf = ({ kubelet }: Site, pattern: RegExp) =>
  readdirSync(kubelet.folder.path, { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => join(kubelet.folder.path, name));

test('sites that start together make one layout, and an object written at one is read at the others', async () => {
  await Promise.all(sites.map(create));
  await untilSettled();
  expect(zonesIn(await layoutAt(east))).toEqual(['east', 'north', 'west']);
  const all = await Promise.all(sites.map(({ kube }) => kube.get(CLUSTER, 'garage')));
  expect(all.map((each) => conditionIn(each, 'LayoutWriter').status).sort()).toEqual([
    'False',
    'False',
    'True',
  ]);
  expect(all[0].status.remoteClusters).toMatchObject([
    { name: 'west', nodes: 1, healthyNodes: 1, connected: true },
    { name: 'north', nodes: 1, healthyNodes: 1, connected: true },
  ]);

  await createBucket(east);
  key = await createKey(east, 'glance');
  await store(east, 12);
  for (const site of [west, north]) await eventually(() => expectAllObjectsAt(site));
});

test('changes made at all sites at once end in one layout that has them all', async () => {
  const grow = { storage: { replicas: 2 } };
  await Promise.all([east.edit(grow), west.edit(grow), north.edit({ defaultNodeTags: ['cold'] })]);
  await eventually(async () => expect((await layoutAt(east)).roles).toHaveLength(5), LONG);
  await untilSettled();

  const pods = await Promise.all(sites.map(({ kube }) => kube.list(kinds.Pod)));
  const [layout, ...others] = await Promise.all(
    pods
      .flat()
      .map(({ status }) =>
        new AdminApi(`http://${status.podIP}:3903`, TOKEN).get('GetClusterLayout'),
      ),
  );
  expect(others).toEqual(Array(4).fill(layout));
  expect(zonesIn(layout)).toEqual(['east', 'east', 'north', 'west', 'west']);
  expect(layout.roles.find(({ zone }) => zone === 'north').tags).toContain('cold');
  const { publicAddresses } = await east.until('PublicEndpointReady', 'Assigned');
  const [host] = publicAddresses['garage-storage-0'].split(':');
  expect(publicAddresses).toEqual({
    'garage-storage-0': `${host}:3901`,
    'garage-storage-1': `${host}:3902`,
  });
});

test('a zone that is cut off stops neither reads nor writes, keeps its role, and rejoins by itself', async () => {
  const before = await layoutAt(east);
  network.cutOff(north.index);
  for (const site of [east, west]) {
    await store(site, 3);
    await expectAllObjectsAt(site);
  }
  const status = await east.until('RemoteClustersHealthy', 'NoAnswer');
  expect(conditionIn({ status }, 'RemoteClustersHealthy').message).toMatch(/^site north: /);
  await north.until('RemoteClustersHealthy', 'NoAnswer');
  await north.until('QuorumAtRisk', 'QuorumLost');
  await store(west, 3);

  network.reconnect(north.index);
  await untilSettled();
  await eventually(() => expectAllObjectsAt(north));
  expect(await Promise.all(sites.map(layoutAt))).toEqual([before, before, before]);
});

test('a node follows its load balancer to a new address', async () => {
  const service = 'garage-storage-0-rpc';
  const addressOf = async () => {
    const { nodes } = await east.api.get('GetClusterStatus');
    return nodes.find(({ role }) => role.zone === 'north').addr;
  };
  const before = await addressOf();
  north.kubelet.moveBalancer(service);
  await eventually(async () => {
    const { status } = await north.kube.get(kinds.Service, service);
    const address = `${status.loadBalancer.ingress[0].ip}:3901`;
    expect(address).not.toBe(before);
    expect(await addressOf()).toBe(address);
  }, LONG);
  await untilSettled();
});

test('a site that is made Writer takes over, and redundancy proofs take turns', async () => {
  const writers = await Promise.all(
    [east, west].map(
      async ({ kube }) => conditionIn(await kube.get(CLUSTER, 'garage'), 'LayoutWriter').status,
    ),
  );
  const [writer, follower] = writers[0] === 'True' ? [west, east] : [east, west];
  await follower.edit({ layoutManagement: { siteRole: 'Follower' } });
  await writer.edit({ layoutManagement: { siteRole: 'Writer' } });
  await writer.until('LayoutWriter', 'WriterSite');
  await untilSettled();
  await north.until('LayoutWriter', 'OtherSite');

  // Garage's own logs show each scan that has begun.
  const scansAt = (site: Site) =>
    filesOf(site, /\.log$/).flatMap(
      (file) => readFileSync(file, 'utf8').match(/Repairing the stored blocks/g) ?? [],
    );
  const holdFollowerFor = (remoteHoldDown: string) =>
    follower.edit({ layoutManagement: { redundancyVerification: { remoteHoldDown } } });
  // On a busy machine, a short wait would be over before the follower has synced its tables.
  await holdFollowerFor('1h');
  const metadata = { annotations: { [`${GROUP}/verify-redundancy`]: 'now' } };
  await writer.kube.patch(CLUSTER, 'garage', { metadata });
  await eventually(() => scansAt(writer).length > 0, LONG);
  await follower.kube.patch(CLUSTER, 'garage', { metadata });
  await follower.until('FullyReplicated', 'WaitingForOtherSite');
  const { members } = await writer.until('FullyReplicated', 'VerifiedLocal');
  expect(scansAt(follower)).toEqual([]);

  await holdFollowerFor(SHORT_PAUSES.redundancyVerification.remoteHoldDown);
  const { redundancy } = await follower.until('FullyReplicated', 'VerifiedLocal');
  expect(redundancy.storageNodes).toEqual({ total: 5, local: 2, remote: 3, verified: 2 });
  expect(members.map(({ nodeId }) => nodeId)).toContain(
    redundancy.coordination.lastRemoteRepairNodeId,
  );
  expect(scansAt(follower)).not.toEqual([]);
});

test('a site that is deleted with deletionPolicy: Drain leaves three copies of every object behind', async () => {
  await north.edit({ deletionPolicy: 'Drain' });
  await north.kube.delete(CLUSTER, 'garage');
  await north.until('DeletionBlocked', 'Draining');
  await eventually(
    async () =>
      expect((await north.kube.find(CLUSTER, 'garage'))?.status.conditions).toBeUndefined(),
    LONG,
  );

  const blocks = [east, west].flatMap((site) =>
    filesOf(site, /^data-.*\/[0-9a-f]{64}(\.zst)?$/).map((file) => basename(file)),
  );
  const copies = [...new Set(blocks)].map((hash) => blocks.filter((each) => each === hash).length);
  expect(copies).toHaveLength(objects.size);
  expect(Math.min(...copies)).toBeGreaterThanOrEqual(3);
  await eventually(async () => expect(await north.kube.list(kinds.Pod)).toEqual([]));
  expect(zonesIn(await layoutAt(west))).toEqual(['east', 'east', 'west', 'west']);
  for (const site of [east, west]) await expectAllObjectsAt(site);

  const logs = sites
    .flatMap((site) => filesOf(site, /\.log$/))
    .map((file) => readFileSync(file, 'utf8'));
  expect(logs.filter((log) => log.includes('Inconsistent layout histories'))).toEqual([]);
});
