// The operator runs on a real API server here, and changes the layout of real Garage processes
// through a handle.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { CLUSTER } from '../../../../crds/garage/index.js';
import { eventually } from '../../../support/eventually.js';
import { request } from './annotate.js';
import { useHandle } from './handle.js';
import { type Garage, startGarage } from './real-garage.js';

const harness = useHandle();
let other: Garage;

const run = (annotations) => request(harness.kube, CLUSTER, 'garage', annotations);
const layout = () => harness.garage.api.get('GetClusterLayout');
const stage = (change: object) =>
  harness.garage.api.post('UpdateClusterLayout', { roles: [{ id: other.id, ...change }] });
const stageRole = () => stage({ zone: 'a', capacity: 1e9, tags: [] });
const refused = (cause: RegExp) => ({ outcome: 'Refused', error: expect.stringMatching(cause) });
const setRole = (siteRole: string | null) =>
  harness.kube.patch(CLUSTER, 'garage', { spec: { layoutManagement: { siteRole } } });

async function isDraining() {
  const { versions } = await harness.garage.api.get('GetClusterLayoutHistory');
  return versions.some(({ status }) => status === 'Draining');
}

beforeAll(async () => {
  other = await startGarage({ replication: { factor: 1 } });
});
afterAll(() => other?.stop());

test('connect-nodes connects a node, and names one that it cannot reach', async () => {
  const peer = `${other.id}@127.0.0.1:${other.ports.rpc}`;
  const impostor = `${'1'.repeat(64)}@127.0.0.1:${other.ports.rpc}`;
  expect(await run({ 'connect-nodes': peer })).toMatchObject({ succeeded: true });
  const { nodes } = await harness.garage.api.get('GetClusterStatus');
  expect(nodes).toContainEqual(expect.objectContaining({ id: other.id, isUp: true }));

  const { error } = await run({ 'connect-nodes': `${peer},${impostor}` });
  expect(error).toContain(`connected to 1 of 2 nodes; ${impostor}`);
});

test('a Follower leaves staged changes alone, and a writer reverts them', async () => {
  await stageRole();
  await setRole('Follower');
  for (const name of ['revert-layout', 'force-layout-apply', 'skip-dead-nodes'])
    expect(await run({ [name]: 'true' })).toMatchObject(refused(/Follower/));
  expect(await layout()).toMatchObject({ version: 1, stagedRoleChanges: [{ id: other.id }] });

  await setRole(null);
  expect(await run({ 'revert-layout': 'true' })).toMatchObject({ succeeded: true });
  expect(await layout()).toMatchObject({ version: 1, stagedRoleChanges: [] });
});

test('force-layout-apply applies what is staged, but never the removal of a storage node', async () => {
  expect(await run({ 'force-layout-apply': 'true' })).toMatchObject(refused(/no change/));
  await stageRole();
  expect(await run({ 'force-layout-apply': 'true' })).toMatchObject({ succeeded: true });
  expect(await layout()).toMatchObject({ version: 2, roles: [{}, {}] });

  await stage({ remove: true });
  expect(await run({ 'force-layout-apply': 'true' })).toMatchObject(refused(/without a drain/));
  expect((await layout()).version).toBe(2);
});

test('skip-dead-nodes ends a move that waits for a dead node, if data may be missing', async () => {
  const { api } = harness.garage;
  const force = { 'skip-dead-nodes': 'true', 'allow-missing-data': 'true' };
  expect(await run(force)).toMatchObject(refused(/every node is up|no change/));

  await other.stop();
  await eventually(async () => expect((await api.get('GetClusterHealth')).connectedNodes).toBe(1));
  await api.post('ApplyClusterLayout', { version: 3 });
  expect(await run({ 'skip-dead-nodes': 'true' })).toMatchObject({ succeeded: true });
  expect([(await api.get('GetClusterLayoutHistory')).minAck, await isDraining()]).toEqual([
    3,
    true,
  ]);

  expect(await run(force)).toMatchObject({ type: 'SkipDeadNodes', succeeded: true });
  await eventually(async () => expect(await isDraining()).toBe(false));
  expect((await harness.kube.get(CLUSTER, 'garage')).metadata.annotations).toBeUndefined();
});
