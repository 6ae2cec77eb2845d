import { expect, test } from '@jest/globals';
import { nextNameOf } from '../../../../operator/controllers/garage/cluster/cycle/names.js';
import { GROUP, simulate } from './simulated-workers.js';

const [OLD, FRESH] = ['garage-storage-0', 'garage-storage-0-cycle'];
const OTHERS = ['garage-storage-1', 'garage-storage-2'];
const JOINED = { 'glance-operator/node-id': 'fresh' };

const nodesOf = (plan) =>
  plan.children.map(({ manifest }) => manifest).filter(({ kind }) => kind === 'GarageNode');
const namesOf = (plan) => nodesOf(plan).map(({ metadata }) => metadata.name);
const claim = (node: string, annotations = {}) => ({
  metadata: { name: `metadata-${node}-0`, annotations },
});

function cycling(spec = {}) {
  const garage = simulate(3, spec);
  const { nodeObjects, overview, nodeReports } = garage;
  const [old] = nodeObjects;
  garage.annotate(old.node, 'cycle');
  return {
    ...garage,
    old,
    record: () => garage.resource.status.members[0],
    /** The sibling starts and gets its role. */
    join() {
      const node = {
        ...old.node,
        metadata: { ...old.node.metadata, name: FRESH, uid: FRESH, annotations: { ...JOINED } },
      };
      nodeObjects.push({
        ...old,
        node,
        pod: { ...old.pod, metadata: { ...old.pod.metadata, uid: FRESH } },
      });
      const [role] = overview.layout.roles;
      overview.layout.roles.push({ ...role, id: 'fresh', tags: role.tags.with(-1, `${FRESH}-0`) });
      overview.peers.push({ id: 'fresh', isUp: true });
      nodeReports.set(FRESH, { ...nodeReports.get(OLD), id: 'fresh' });
    },
  };
}

test.each([
  ['a', [], 'a-cycle'],
  ['a-cycle', [], 'a-cycle2'],
  ['a-cycle-cycle', [], 'a-cycle3'],
  ['a', ['a-cycle', 'a-cycle4', 'b-cycle9'], 'a-cycle5'],
])('the node after %s, where %j were used, is %s', (name, used, next) => {
  expect(nextNameOf(name, used)).toBe(next);
});

test('the old node stays until the fresh one has been shown to hold its blocks', async () => {
  const garage = cycling();
  await garage.pass();
  expect(namesOf(await garage.pass())).toEqual([OLD, FRESH, ...OTHERS]);
  expect(garage.record()).toMatchObject({ cyclePhase: 'Provisioning', cycleSiblingName: FRESH });

  garage.join();
  await garage.pass();
  expect(namesOf(await garage.pass(3600))).toEqual([OLD, FRESH, ...OTHERS]);
  expect(garage.record()).toMatchObject({ cyclePhase: 'Syncing', cycleSiblingNodeId: 'fresh' });

  await garage.runUntil(() => garage.record().cyclePhase === 'Draining');
  expect(garage.launches).toContain('blocks fresh');
  const plan = await garage.pass();
  expect(namesOf(plan)).toEqual([FRESH, ...OTHERS]);
  expect(plan.actions.map(({ id }) => id)).toContain('apply layout 2');
});

test('the fresh node is not restored from the backup that the old one came from', async () => {
  const dataSourceRef = { apiGroup: 'example.com', kind: 'Restore', name: 'backup' };
  const volume = { size: '10Gi', dataSourceRef };
  const garage = cycling({ storage: { metadata: volume, data: volume } });
  await garage.pass();
  const [old, fresh] = nodesOf(await garage.pass());
  expect(JSON.stringify(old.spec)).toContain('backup');
  expect(JSON.stringify(fresh.spec)).not.toContain('backup');
});

test.each([
  ['before', false, [OLD, ...OTHERS]],
  ['after', true, [OLD, FRESH, ...OTHERS]],
])('the annotation is removed %s the fresh node joins', async (_when, joins, names) => {
  const garage = cycling();
  await garage.pass();
  if (joins) garage.join();
  garage.old.node.metadata.annotations[`${GROUP}/cycle`] = 'false';
  await garage.pass();
  expect(namesOf(await garage.pass())).toEqual(names);
});

test('a cycle goes on with the same fresh node after the status is lost', async () => {
  const garage = cycling();
  garage.join();
  expect(namesOf(await garage.pass())).toEqual([OLD, FRESH, ...OTHERS]);
  expect(garage.record().cycleSiblingName).toBe(FRESH);
});

test.each([
  ['that joined', [claim(OLD), claim(FRESH, JOINED)], FRESH],
  ['that never joined', [claim(OLD), claim(FRESH)], OLD],
])('a cluster that is made again on the claims of a fresh node %s', async (_name, claims, name) => {
  const plan = await simulate().pass(1, { nodeObjects: [], report: undefined, claims });
  expect(namesOf(plan)).toEqual([name, ...OTHERS]);
});

test("a user's node gets a copy that is the user's too, and is not deleted", async () => {
  const garage = cycling();
  garage.resource.spec.layoutPolicy = 'Manual';
  garage.old.node.spec.nodeId = 'id0';
  await garage.pass();
  const plan = await garage.pass();
  const created = [];
  await plan.actions
    .find(({ id }) => id === `create ${FRESH}`)
    .run({ create: (_kind, node) => created.push(node) });
  const { nodeId, ...spec } = garage.old.node.spec;
  expect(created).toMatchObject([{ metadata: { name: FRESH, namespace: 'store' } }]);
  expect([created[0].spec, namesOf(plan)]).toEqual([spec, []]);
});

test.each([
  ['same address', ({ old }) => (old.node.spec.network = { rpcPublicAddr: 'a:3901' })],
  ['existingClaim', ({ old }) => (old.node.spec.storage.data = { existingClaim: 'mine' })],
  ['already leaving', (garage) => garage.annotate(garage.old.node, 'drain')],
  [
    'consistencyMode',
    ({ resource }) => (resource.spec.replication = { factor: 3, consistencyMode: 'degraded' }),
  ],
])('no cycle begins, with the cause "%s"', async (cause, change) => {
  const garage = cycling();
  change(garage);
  await garage.pass();
  expect(namesOf(await garage.pass())).toEqual([OLD, ...OTHERS]);
  expect(garage.record().cycleMessage).toContain(cause);
});

test('one node is cycled at a time', async () => {
  const garage = cycling();
  garage.annotate(garage.nodeObjects[1].node, 'cycle');
  await garage.pass();
  expect(namesOf(await garage.pass())).toEqual([OLD, FRESH, ...OTHERS]);
  expect(garage.resource.status.members[1].cycleMessage).toBe(`the cycle of ${OLD} must end first`);
});
