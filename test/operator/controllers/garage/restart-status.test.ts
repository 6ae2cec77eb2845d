import { expect, test } from '@jest/globals';
import { reportRestarts } from '../../../../operator/controllers/garage/cluster/restart-status.js';
import { reportLastSeen } from '../../../../operator/controllers/garage/node/last-seen.js';
import { planAfter } from './cluster-fixture.js';

test('status.storageRollout names the restarting node until its new pod has joined', () => {
  const { storageRollout } = planAfter(({ nodeObjects }) => {
    nodeObjects[1].pod.metadata.labels['controller-revision-hash'] = 'old';
  }).status;
  expect(storageRollout).toMatchObject({
    garageNodeName: 'garage-storage-1',
    garageNodeId: 'id1',
    previousPodUid: 'garage-storage-1',
  });

  const afterRestart = (isUp: boolean) =>
    planAfter(({ resource, nodeObjects, kill }) => {
      resource.status = { storageRollout };
      nodeObjects[1].pod.metadata.uid = 'new';
      if (!isUp) kill(1);
    }).status.storageRollout;
  expect(afterRestart(false)).toMatchObject({ ...storageRollout, recoveryPodUid: 'new' });
  expect(afterRestart(true)).toBeUndefined();
});

test('status.autoModePvcHandoffs follows a claim from a deleted node to its successor', () => {
  const managedPVCs = [{ name: 'data-a-0', uid: 'claim' }];
  const overview = { peers: [{ id: 'id', isUp: true }] };
  const member = (metadata: object, fields = {}) => ({
    name: 'a',
    id: 'id',
    node: { metadata, status: { managedPVCs } },
    ...fields,
  });
  let status = {};
  function handoffsWith(...members: object[]) {
    const builder = { resource: { status }, status: {} };
    reportRestarts(builder, members, overview, [{ metadata: managedPVCs[0] }]);
    status = builder.status;
    return status.autoModePvcHandoffs;
  }
  const handoff = {
    slotName: 'a',
    pvcName: 'data-a-0',
    pvcUid: 'claim',
    previousGarageNodeUid: '1',
  };
  expect(handoffsWith(member({ uid: '1', deletionTimestamp: 'now' }))).toEqual([handoff]);
  expect(handoffsWith()).toEqual([handoff]);
  expect(handoffsWith(member({ uid: '2' }))).toEqual([
    { ...handoff, replacementGarageNodeUid: '2' },
  ]);
  expect(handoffsWith(member({ uid: '2' }, { report: {}, role: {} }))).toBeUndefined();
});

test.each([
  [true, undefined, '2030-01-01T00:10:00Z'],
  [true, '2030-01-01T00:09:00Z', undefined],
  [true, '2030-01-01T00:05:00Z', '2030-01-01T00:10:00Z'],
  [false, '2030-01-01T00:00:00Z', undefined],
])(
  'for a node with connected=%s and lastSeen=%s, the plan writes %s',
  (connected, lastSeen, next) => {
    const builder = { resource: { status: { lastSeen } }, status: { connected } };
    reportLastSeen(builder, new Date('2030-01-01T00:10:00Z'));
    expect(builder.status.lastSeen).toBe(next);
  },
);
