// An Auto node that is deleted stops without a drain, because the cluster will create it again.
// These tests scale it away at each point of that, and check that it is drained after all.
import { expect, test } from '@jest/globals';
import { planAfter, scaleTo } from './cluster-fixture.js';

const LAST = 'garage-storage-3';
const actionsOf = (plan) => plan.actions.map(({ id }) => id);
const nodesOf = (plan) =>
  plan.children.map(({ manifest }) => manifest).filter(({ kind }) => kind === 'GarageNode');
const lastNodeOf = (plan) => nodesOf(plan).find(({ metadata }) => metadata.name === LAST);

/** The fourth node is gone and is no longer in the spec, but still has its role. */
function loseLast(fixture) {
  scaleTo(fixture, 3);
  fixture.kill(3);
  fixture.nodeObjects.pop();
}

test('a node that was told to stop without a drain keeps its role when it is scaled away', () => {
  const { status } = planAfter((fixture) => fixture.remove(3), 4);
  expect(status.members[3].departure).toBe('Undrained');

  const plan = planAfter((fixture) => {
    fixture.resource.status = status;
    fixture.remove(3);
    scaleTo(fixture, 3);
  }, 4);
  expect(actionsOf(plan)).toEqual([]);
});

test('a node that is gone while it still has its role is created again as it was', () => {
  const original = lastNodeOf(planAfter(() => {}, 4));
  expect(original.spec.storage.data.size).toBe('10Gi');
  expect(lastNodeOf(planAfter(loseLast, 4))).toEqual(original);
});

test.each([
  ['has no role', ({ overview }) => overview.layout.roles.pop()],
  [
    "has the role of another site's cluster of the same name",
    ({ overview }) => (overview.layout.roles[3].tags[1] = 'cluster-uid:other'),
  ],
  ['was named by the user', ({ overview }) => (overview.layout.roles[3].tags[3] = 'own-0')],
  ['is of a Manual tier', ({ resource }) => (resource.spec.layoutPolicy = 'Manual')],
])('a node that is gone is not created again if it %s', (_name, change) => {
  const plan = planAfter((fixture) => [loseLast(fixture), change(fixture)], 4);
  expect(nodesOf(plan).filter(({ metadata }) => !/-[0-2]$/.test(metadata.name))).toEqual([]);
});

test('once the node exists again, it is deleted like any surplus node', () => {
  const plan = planAfter((fixture) => scaleTo(fixture, 3), 4);
  expect([lastNodeOf(plan), plan.keep]).toEqual([undefined, []]);
});

test('a node that loses its role before its id is recorded still hands over its blocks', () => {
  function deleteNewNode(fixture) {
    scaleTo(fixture, 3);
    fixture.nodeObjects[3].node.metadata.deletionTimestamp = 'now';
  }
  const removal = planAfter(deleteNewNode, 4);
  expect(actionsOf(removal)).toContain('apply layout 2');

  const planWithoutRole = (status) =>
    planAfter((fixture) => {
      deleteNewNode(fixture);
      fixture.resource.status = status;
      fixture.overview.layout.roles.pop();
    }, 4);
  const handover = planWithoutRole(removal.status);
  expect(handover.status.members[3].departure).toBeUndefined();
  expect(handover.status.storageDrain.phase).toBe('SyncingMetadata');
  // Without that removal, the node has never had a role, and need not wait.
  expect(planWithoutRole({}).status.members[3].departure).toBe('Undrained');
});
