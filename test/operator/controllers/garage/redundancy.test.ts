import { expect, test } from '@jest/globals';
import { simulate } from './simulated-workers.js';

function cluster(size = 3, spec = {}) {
  const garage = simulate(size, spec);
  const state = () => {
    const { status, reason } = garage.condition('FullyReplicated');
    return `${status}/${reason}`;
  };
  return {
    ...garage,
    state,
    status: () => garage.resource.status.redundancy,
    request: (token = 'a') => garage.annotate(garage.resource, 'verify-redundancy', token),
    until: (wanted: string) => garage.runUntil(() => state() === wanted),
    scans: () => garage.launches.filter((each) => each.startsWith('blocks')),
  };
}

async function verified(spec = {}) {
  const garage = cluster(3, spec);
  garage.request();
  await garage.until('True/Verified');
  garage.launches.length = 0;
  return garage;
}

function site(siteRole?: string) {
  const garage = cluster(3, { layoutManagement: siteRole ? { siteRole } : {} });
  garage.overview.layout.roles.push({
    id: 'far',
    zone: 'b',
    capacity: 1e9,
    tags: ['cluster-uid:other'],
  });
  garage.overview.peers.push({ id: 'far', isUp: true });
  return garage;
}

test('a cluster that is first seen gets a baseline and no repair', async () => {
  const garage = cluster(3, {
    layoutManagement: { redundancyVerification: { onTopologyChange: true } },
  });
  await garage.pass();
  const first = structuredClone(garage.status());
  await garage.pass(3600);
  expect([garage.state(), garage.launches]).toEqual(['Unknown/NotVerified', []]);
  expect(garage.status()).toEqual(first);
  expect(first).toMatchObject({ scope: 'Cluster', verification: { phase: 'Idle' } });
});

test('a request repairs one node at a time, with a pause, and is acted on once', async () => {
  const garage = cluster();
  garage.request();
  await garage.runUntil(() => garage.scans().length > 0);
  expect(garage.launches).toEqual(['tables id0', 'tables id1', 'tables id2', 'blocks id0']);
  garage.finishRepairs();
  await garage.pass();
  await garage.pass(119);
  expect(garage.scans()).toHaveLength(1);
  expect(garage.status().verification).toMatchObject({
    completedNodeIds: ['id0'],
    currentNodeId: 'id1',
  });
  await garage.pass(1);
  expect([garage.state(), garage.scans()]).toEqual([
    'False/Verifying',
    ['blocks id0', 'blocks id1'],
  ]);

  await garage.until('True/Verified');
  await garage.pass(3600);
  expect([garage.state(), garage.launches.length]).toEqual(['True/Verified', 6]);
  expect(garage.status().storageNodes).toEqual({ total: 3, local: 3, remote: 0, verified: 3 });

  const { verifiedAt } = garage.status().verification;
  garage.request('b');
  await garage.pass();
  expect(garage.status().verification).toMatchObject({
    phase: 'SyncingMetadata',
    trigger: 'Requested',
    verifiedAt,
  });
});

test.each([
  [
    'a new pod',
    ({ nodeObjects }) => (nodeObjects[1].pod.metadata.uid = 'new'),
    'Unknown/NotVerified',
  ],
  ['a node that is down', (garage) => garage.kill(1), 'Unknown/NotVerified'],
  [
    'a new capacity',
    ({ overview }) => (overview.layout.roles[1].capacity += 1),
    'Unknown/NotVerified',
  ],
  [
    'a lost block',
    (garage) => garage.workersOf('id1').errors.push({ refcount: 1 }),
    'False/BlockErrors',
  ],
  ['a new tag', ({ overview }) => overview.layout.roles[1].tags.push('new'), 'True/Verified'],
])('after %s, no repair starts and the condition is right', async (_name, change, state) => {
  const garage = await verified();
  change(garage);
  await garage.pass();
  await garage.pass();
  expect([garage.state(), garage.launches]).toEqual([state, []]);
});

test('a pod that is gone voids the proof before Garage has been asked', async () => {
  const garage = await verified();
  garage.nodeObjects[1].pod = undefined;
  await garage.pass(1, { report: undefined });
  expect(garage.condition('FullyReplicated').message).toContain('garage-storage-1 has stopped');
});

test.each([
  ['LayoutChanged', ({ overview }) => (overview.layout.roles[1].zone = 'other')],
  [
    'NodeChanged',
    ({ overview }) => overview.layout.roles.push({ id: 'new', capacity: 1, tags: [] }),
  ],
])('onTopologyChange starts a proof with the trigger %s', async (trigger, change) => {
  const garage = await verified({
    layoutManagement: { redundancyVerification: { onTopologyChange: true } },
  });
  change(garage);
  await garage.pass();
  expect([garage.state(), garage.status().verification.trigger]).toEqual([
    'False/Verifying',
    trigger,
  ]);
});

test.each([
  ['Down', (garage, isAway) => (garage.overview.peers[1].isUp = !isAway)],
  ['NotReporting', (garage, isAway) => (garage.workersOf('id1').isSilent = isAway)],
])(
  'a node that is %s is skipped, and the proof runs again when it is back',
  async (reason, set) => {
    const garage = cluster();
    set(garage, true);
    if (reason === 'Down') garage.nodeReports.delete('garage-storage-1');
    garage.request();
    await garage.until('False/Partial');
    expect(garage.status().deferredNodes).toMatchObject([{ nodeId: 'id1', reason }]);
    expect(garage.scans()).toEqual(['blocks id0', 'blocks id2']);
    set(garage, false);
    await garage.until('True/Verified');
    expect(garage.scans().slice(2)).toEqual(['blocks id0', 'blocks id1', 'blocks id2']);
  },
);

test('a scan that ends with errors defers its node', async () => {
  const garage = cluster();
  garage.request();
  await garage.runUntil(() => garage.scans().length > 0);
  garage.workersOf('id0').repairs[0].errors = 1;
  await garage.runUntil(() => garage.status().deferredNodes);
  expect(garage.status().deferredNodes).toMatchObject([{ nodeId: 'id0', reason: 'RepairFailed' }]);
});

test('a proof in which nothing moves for half an hour is stalled', async () => {
  const garage = cluster();
  garage.request();
  for (const seconds of [1, 1, 60, 29 * 60]) await garage.pass(seconds);
  expect(garage.state()).toBe('False/Verifying');
  await garage.pass(120);
  expect(garage.state()).toBe('False/Stalled');
});

test('a request waits for a drain, and outlasts its change of the layout', async () => {
  const garage = cluster(4);
  garage.annotate(garage.nodeObjects[3].node, 'drain');
  garage.request();
  await garage.pass();
  expect(garage.state()).toBe('Unknown/PreconditionsNotMet');
  garage.overview.layout.roles.pop();
  await garage.until('True/Verified');
  expect(garage.status().storageNodes.total).toBe(3);
});

test("a proof in the upstream operator's status is not taken on trust", async () => {
  const garage = cluster();
  const verification = { phase: 'Verified', topologyHash: 'a'.repeat(64), evidence: {} };
  garage.resource.status = { redundancy: { verification } };
  await garage.pass();
  expect([garage.state(), garage.launches]).toEqual(['Unknown/NotVerified', []]);
});

test('a federated site without a role runs no proof', async () => {
  const garage = site();
  garage.request();
  await garage.pass();
  expect([garage.state(), garage.launches]).toEqual(['Unknown/SiteRoleUnset', []]);
});

test("a site waits for another's scan, and scans only its own nodes", async () => {
  const garage = site('Writer');
  await garage.pass();
  garage.workersOf('far').repairs.push({ id: 9, name: 'Block repair worker', state: 'done' });
  garage.request();
  await garage.until('Unknown/WaitingForOtherSite');
  expect(garage.scans()).toEqual([]);
  expect(garage.status().coordination).toMatchObject({
    lastRemoteRepairNodeId: 'far',
    remoteRepairWorkerIds: { far: 9 },
  });
  await garage.until('True/VerifiedLocal');
  expect(garage.scans()).toEqual(['blocks id0', 'blocks id1', 'blocks id2']);
  expect(garage.launches).toContain('tables far');
  expect(garage.status()).toMatchObject({ scope: 'Local', storageNodes: { total: 4, remote: 1 } });
});

test.each([
  ['Writer', 2],
  ['Follower', 1],
])("after its first scan, a %s that sees another site's has run %i", async (role, count) => {
  const garage = site(role);
  garage.request();
  await garage.runUntil(() => garage.scans().length > 0);
  garage.finishRepairs();
  garage.workersOf('far').repairs.push({ id: 9, name: 'Block repair worker', state: 'busy' });
  await garage.pass();
  await garage.pass(600);
  expect(garage.scans()).toHaveLength(count);
});
