// These tests run the plans of two sites by hand against real Garage processes.
import { expect, jest, test } from '@jest/globals';
import { AdminApi } from '../../../../../operator/controllers/garage/admin/api.js';
import { eventually } from '../../../../support/eventually.js';
import { plannedCondition } from '../cluster-fixture.js';
import { bootCluster } from '../planned-cluster.js';

jest.setTimeout(300_000);

const HEALTHY = 'RemoteClustersHealthy';

async function site(zone: string, factor = 1, rpcSecret?: string) {
  const booted = await bootCluster(1, { zone, replication: { factor } }, rpcSecret);
  booted.resource.metadata.uid = zone;
  const [{ api }] = booted.garages;
  return { ...booted, zone, api, layout: () => api.get('GetClusterLayout') };
}

function federate(local, other, api = other.api) {
  const remote = { name: other.zone, zone: other.zone, connection: { adminApiEndpoint: api.url } };
  local.resource.spec.remoteClusters = [remote];
  local.sites.splice(0, 1, { name: other.zone, remote, apis: [api] });
}

/** Makes the passes of all sites at the same moment, until each has its roles. */
function untilApplied(...sites) {
  return eventually(async () => {
    const plans = await Promise.all(sites.map((each) => each.pass()));
    const conditions = plans.map((plan) => plannedCondition(plan));
    expect(conditions).toMatchObject(sites.map(() => ({ reason: 'Applied' })));
  });
}

async function expectRefused(local, reason: string, cause: RegExp) {
  const before = await local.layout();
  const plan = await local.until(reason, HEALTHY);
  expect(plannedCondition(plan, HEALTHY).message).toMatch(cause);
  expect(plannedCondition(await local.pass())).toMatchObject({ status: 'False', reason });
  expect(await local.layout()).toEqual(before);
  expect((await local.api.get('GetClusterHealth')).connectedNodes).toBe(1);
}

test.each([
  ['before it has a layout', false],
  ['from its layout', true],
])('another factor is read %s, and no node meets it', async (_name, hasLayout) => {
  const [a, b] = await Promise.all([site('a', 2), site('b', 1)]);
  if (hasLayout) await b.until('Applied');
  federate(a, b);
  await expectRefused(a, 'FactorMismatch', /^site b: its replication factor is 1, .* here is 2$/);
  federate(b, a);
  await expectRefused(b, 'FactorMismatch', /^site a: its replication factor is 2/);
});

test('another RPC secret, a refused token and a shared address are named, and change no layout', async () => {
  const [a, b] = await Promise.all([site('a'), site('b', 1, '77'.repeat(32))]);
  await a.until('Applied');
  federate(a, b);
  // The first pass cannot know of the secret yet, and must not act before it does.
  const before = await a.layout();
  await expectRefused(a, 'HandshakeRefused', /^site b: its RPC secret differs/);
  expect(await a.layout()).toEqual(before);

  federate(a, b, new AdminApi(b.api.url, 'another-token'));
  await expectRefused(a, 'TokenRefused', /^site b: it refuses the admin token/);

  federate(a, b);
  a.nodeObjects[0].node.spec.network = { rpcPublicAddr: `127.0.0.1:${b.garages[0].ports.rpc}` };
  await expectRefused(a, 'SharedAddress', /^site b: .* as garage-storage-0 does here$/);
});

test('two sites that each have a layout are kept apart', async () => {
  const [a, b] = await Promise.all([site('a'), site('b')]);
  await untilApplied(a, b);
  federate(a, b);
  await expectRefused(a, 'SeparateLayouts', /^site b: it has a layout of its own/);
});

test('an empty site joins a cluster that does not list it, and their changes never collide', async () => {
  const [a, b] = await Promise.all([site('z'), site('b')]);
  await a.until('Applied');
  federate(b, a);
  await untilApplied(a, b);
  for (const round of ['one', 'two', 'three']) {
    for (const each of [a, b]) each.resource.spec.defaultNodeTags = [round];
    await untilApplied(a, b);
    const layout = await a.layout();
    expect(await b.layout()).toEqual(layout);
    expect(layout.roles.map(({ tags }) => tags.includes(round))).toEqual([true, true]);
  }
});

test('a Writer makes the first layout without a Follower, and gives a role to its external node', async () => {
  const [writer, follower] = await Promise.all([site('w'), site('f')]);
  writer.resource.spec.layoutManagement.siteRole = 'Writer';
  follower.resource.spec.layoutManagement.siteRole = 'Follower';
  federate(writer, follower);
  federate(follower, writer);
  await writer.until('Applied');
  const [{ id, ports }] = follower.garages;
  const waiting = await follower.until('NodesWithoutRole', 'AwaitingLayoutWriter');
  expect(plannedCondition(waiting).message).toContain(id);

  const external = { address: '127.0.0.1', port: ports.rpc };
  const spec = { clusterRef: { name: 'garage' }, zone: 'f', capacity: '1Gi', nodeId: id, external };
  const metadata = { name: 'f-0', uid: 'f-0', annotations: {} };
  writer.nodeObjects.push({ node: { metadata, spec }, zone: 'f', frozen: false, config: {} });
  await untilApplied(writer, follower);
  expect(await follower.layout()).toMatchObject({ version: 2, stagedRoleChanges: [] });
});

test('an edge gateway of a Garage that no operator runs applies and removes its own role', async () => {
  const [plain, edge] = await Promise.all([site('plain'), site('edge')]);
  const roles = [{ id: plain.garages[0].id, zone: 'plain', capacity: 1e9, tags: [] }];
  await plain.api.post('UpdateClusterLayout', {
    roles,
    parameters: { zoneRedundancy: { atLeast: 1 } },
  });
  await plain.api.post('ApplyClusterLayout', { version: 1 });
  const {
    resource,
    nodeObjects: [{ node }],
  } = edge;
  Object.assign(resource.spec, {
    storage: undefined,
    gateway: { replicas: 0 },
    connectTo: { adminApiEndpoint: plain.api.url },
  });
  node.spec = { clusterRef: node.spec.clusterRef, zone: 'edge', gateway: true };
  edge.sites.push({ name: 'plain', apis: [plain.api] });
  await edge.until('Applied');
  expect((await plain.layout()).roles).toHaveLength(2);

  node.metadata.deletionTimestamp = 'now';
  await eventually(async () =>
    expect((await edge.pass()).status.members[0].departure).toBe('Drained'),
  );
  expect(await plain.layout()).toMatchObject({
    version: 3,
    roles,
    parameters: { zoneRedundancy: { atLeast: 1 } },
  });
});
