// Each test starts from a healthy site with three nodes, and adds the roles of other sites.
import { describe, expect, test } from '@jest/globals';
import { sourcesOf } from '../../../../../constructs/config/sources.js';
import { GROUP } from '../../../../../crds/garage/index.js';
import { healthyCluster, plannedCondition } from '../cluster-fixture.js';

const remote = { name: 'west', zone: 'west', connection: { adminApiEndpoint: 'http://west' } };
const SILENT = { failure: { reason: 'NoAnswer', message: 'no answer' } };
const LEAVING = 'federation:leaving';

/** The role has the same cluster and pod names as one of the local site. */
function roleOf(uid: string, id: string, tags: string[] = [], capacity = 1e9) {
  const all = ['cluster:garage/store', `cluster-uid:${uid}`, 'federation:site', ...tags];
  return { id, zone: 'west', capacity, tags: [...all, 'garage-storage-0-0'] };
}

/** The local site has the UID `m`, so a site `a` is elected before it and a site `z` after it. */
function federation(otherUid: string, layoutManagement = {}) {
  const site = healthyCluster(3, { remoteClusters: [remote], layoutManagement });
  const { resource, overview, nodeObjects } = site;
  resource.metadata.uid = 'm';
  for (const { tags } of overview.layout.roles)
    tags.splice(1, 2, 'cluster-uid:m', 'tier:storage', 'federation:site');
  const theirs = roleOf(otherUid, 'west0');
  overview.layout.roles.unshift(theirs);
  const peer = { id: 'west0', isUp: true };
  overview.peers.push(peer);

  const calls = [];
  const api = {
    ping: async () => {},
    get: async () => overview.layout,
    post: async (operation, body) => (calls.push({ operation, ...body }), {}),
  };
  for (const objects of nodeObjects) objects.api = api;
  const plan = (observed = {}, answer = SILENT) =>
    site.plan({ sites: [{ name: 'west', remote, apis: [], answer }], ...observed });

  /** Runs the plan's actions on the layout, and returns what they staged and whether they applied. */
  async function writes(planned = plan()) {
    calls.length = 0;
    for (const { id, run } of planned.actions) if (/^(apply|stage)/.test(id)) await run();
    return {
      staged: calls.flatMap(({ roles = [] }) => roles),
      applied: calls.some(({ operation }) => operation === 'ApplyClusterLayout'),
    };
  }
  return { ...site, plan, writes, theirs, peer, staged: overview.layout.stagedRoleChanges };
}

const NOTHING = { staged: [], applied: false };

test.each([
  ['z', true],
  ['a', false],
])('beside the site %s, a change is staged, and applying it is %s', async (uid, applied) => {
  const site = federation(uid);
  expect(await site.writes()).toEqual(NOTHING);
  site.resource.spec.defaultNodeTags = ['new'];
  expect(await site.writes()).toMatchObject({
    staged: [{ id: 'id0' }, { id: 'id1' }, { id: 'id2' }],
    applied,
  });
});

test('a silent site keeps its roles, even with the same names and autoApply', async () => {
  const site = federation('z', { autoApply: true });
  site.peer.isUp = false;
  site.overview.layout.roles.push(roleOf('z', 'gateway', [], null));
  const plan = site.plan();
  expect(await site.writes(plan)).toEqual(NOTHING);
  expect(plan.status).toMatchObject({
    pendingGatewayTombstones: [],
    remoteClusters: [{ name: 'west', nodes: 2, healthyNodes: 0, connected: false }],
  });
  expect(plannedCondition(plan).reason).toBe('Applied');
});

describe('the writer', () => {
  test("applies a site's new role, but not a person's", async () => {
    const site = federation('z');
    site.overview.peers.push({ id: 'west1', isUp: true });
    site.staged.push(roleOf('z', 'west1'));
    expect(await site.writes()).toMatchObject({ staged: [{ id: 'west1' }], applied: true });
    site.staged.push({ id: 'west0', remove: true });
    expect(await site.writes()).toEqual(NOTHING);
    expect(plannedCondition(site.plan()).reason).toBe('ForeignChangesStaged');
  });

  test('removes a role that its site gives up, unless that site has gone silent', async () => {
    const site = federation('z');
    site.staged.push(roleOf('z', 'west0', [LEAVING]));
    expect(await site.writes()).toEqual({ staged: [{ id: 'west0', remove: true }], applied: true });
    site.peer.isUp = false;
    expect(await site.writes()).toEqual(NOTHING);
  });

  test('removes no role while a node that would take over is down', async () => {
    const site = federation('z');
    site.staged.push(roleOf('z', 'west0', [LEAVING]));
    site.kill(0);
    expect(await site.writes()).toEqual(NOTHING);
  });

  test('drops the request of a node that is down from its own change', async () => {
    const site = federation('z');
    site.staged.push(roleOf('z', 'dead'));
    expect(await site.writes()).toEqual(NOTHING);
    site.resource.spec.defaultNodeTags = ['new'];
    expect((await site.writes()).staged).toContainEqual({ id: 'dead', remove: true });
  });

  test('gives way to the staged claim of a Writer', async () => {
    const site = federation('z');
    site.staged.push(roleOf('z', 'west0', ['federation:writer:2']));
    expect(await site.writes()).toEqual(NOTHING);
    expect(plannedCondition(site.plan(), 'LayoutWriter').status).toBe('False');
  });

  test('is still the writer after a restore has changed its UID', async () => {
    const site = federation('y');
    site.resource.metadata.uid = 'z';
    expect(await site.writes()).toMatchObject({ applied: true });
  });
});

test('a new Writer stages its claim, and applies it only once it is due', async () => {
  const site = federation('a', { siteRole: 'Writer' });
  const claim = await site.writes();
  expect(claim.applied).toBe(false);
  site.staged.push(...claim.staged);
  const after = (isDue: boolean) =>
    site.writes(site.plan({ results: new Map([['claim layout 2', { value: { isDue } }]]) }));
  expect(await after(false)).toEqual(NOTHING);
  expect(await after(true)).toEqual({ staged: claim.staged, applied: true });
});

test('a site that is drained asks for the removal of all its roles, and can withdraw that', async () => {
  const site = federation('a');
  for (const id of ['west1', 'west2']) {
    site.overview.layout.roles.push(roleOf('a', id));
    site.overview.peers.push({ id, isUp: true });
  }
  site.resource.metadata.annotations = { [`${GROUP}/drain`]: 'true' };
  expect(await site.writes()).toEqual(NOTHING);
  expect(plannedCondition(site.plan()).reason).toBe('UnverifiedPeers');

  site.resource.spec.layoutManagement.drain = { unverifiedPeersPolicy: 'AssumeConsistent' };
  const { staged, applied } = await site.writes();
  expect([staged.map(({ tags }) => tags[0]), applied]).toEqual([Array(3).fill(LEAVING), false]);

  site.staged.push(...staged);
  site.resource.metadata.annotations = {};
  expect((await site.writes()).staged).toEqual(site.overview.layout.roles.slice(1, 4));
});

test('no first layout is made while a site is silent, even by a Writer', async () => {
  const site = federation('z', { siteRole: 'Writer' });
  Object.assign(site.overview.layout, { version: 0, roles: [] });
  expect(await site.writes()).toEqual(NOTHING);
  expect(plannedCondition(site.plan()).message).toContain('site west: no answer');
});

test('an address that two nodes share holds the layout', async () => {
  const site = federation('z');
  site.resource.spec.defaultNodeTags = ['new'];
  site.resource.spec.network = { rpcPublicAddr: 'east.example:3901' };
  expect(await site.writes()).toEqual(NOTHING);
  expect(plannedCondition(site.plan(), 'FederationConfigured')).toMatchObject({
    reason: 'SharedAddress',
    message: expect.stringMatching(/this site .* garage-storage-0 and .* east.example:3901/),
  });
});

test.each([
  [{ layoutVersion: 0 }, 'corrected'],
  [{ layoutVersion: 0, replicationFactor: 3 }, 'first'],
])('with the status %j, an edited RPC secret leaves the %s one in use', (status, used) => {
  const site = federation('z');
  const values = { first: '11'.repeat(32), corrected: '22'.repeat(32) };
  site.resource.spec.network = { rpcSecretRef: { name: 'given', key: 'rpc-secret' } };
  site.resource.status = status;
  const secret = (name, value) => ({
    kind: 'Secret',
    metadata: { name },
    data: { 'rpc-secret': btoa(value) },
  });
  const sources = sourcesOf([
    secret('given', values.corrected),
    secret('garage-rpc-secret-snapshot', values.first),
  ]);
  const { children } = site.plan({ sources });
  const { manifest } = children.find((child) => child.manifest.metadata.name.endsWith('-snapshot'));
  expect(atob(manifest.data['rpc-secret'])).toBe(values[used]);
});

test('an external node under a handle is connected and staged through the other cluster', async () => {
  const site = federation('a');
  const { resource, nodeObjects, nodeReports, overview } = site;
  const [{ api }] = nodeObjects.splice(0);
  Object.assign(resource.spec, { storage: undefined, remoteClusters: undefined, connectTo: {} });
  resource.metadata.uid = 'handle';
  const spec = { zone: 'dc', capacity: '1Gi', nodeId: 'far', external: { address: 'dc', port: 1 } };
  nodeObjects.push({ node: { metadata: { name: 'far' }, spec }, zone: 'dc', config: {} });
  nodeReports.clear();
  overview.via = 'connectTo';
  const report = { layout: overview.layout, factor: 3, peers: overview.peers, entryIds: ['west0'] };
  const plan = () => site.plan({ sites: [{ name: 'main', apis: [api], answer: { report } }] });
  expect(plan().actions.map(({ id }) => id)).toContain('connect the external nodes');
  overview.peers.push({ id: 'far', isUp: true });
  expect(await site.writes(plan())).toMatchObject({
    staged: [{ id: 'far', zone: 'dc' }],
    applied: false,
  });
});

test('a layout annotation is refused at a site that is not the writer', async () => {
  const site = federation('a');
  site.resource.metadata.annotations = { [`${GROUP}/force-layout-apply`]: 'true' };
  site.staged.push(roleOf('a', 'west0', ['new']));
  const client = { get: async () => site.resource, patch: async () => {} };
  const outcomes = await Promise.all(site.plan().actions.map(({ run }) => run(client)));
  expect(JSON.stringify(outcomes)).toContain('another site applies the layouts');
});
