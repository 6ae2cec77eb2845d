import { expect, test } from '@jest/globals';
import { planStorage } from '../../../../operator/controllers/garage/cluster/plan.js';
import { cluster } from '../../../crds/garage/resources.js';
import {
  plannedCondition,
  observationOf,
  planAfter,
  scaleTo,
  nodeObjectsOf,
} from './cluster-fixture.js';

test.each(
  [
    ['a healthy cluster does nothing', () => {}, []],
    [
      'a rollout restarts one pod at a time',
      (fixture) => fixture.outdate(),
      ['restart garage-storage-0'],
    ],
    [
      'a rollout restarts the node that is down first',
      (fixture) => [fixture.outdate(), fixture.kill(1)],
      ['restart garage-storage-1'],
    ],
    [
      'a rollout waits while a restarted node is down',
      (fixture) => [fixture.outdate(), fixture.kill(0), (fixture.nodeObjects[0].pod = undefined)],
      [],
    ],
    [
      'a rollout waits while data moves',
      (fixture) => [
        fixture.outdate(),
        fixture.overview.history.versions.push({ status: 'Draining' }),
      ],
      [],
    ],
    [
      'a pod that does not run is replaced, and no other',
      (fixture) => [fixture.outdate(), fixture.kill(1), (fixture.nodeObjects[1].pod.status = {})],
      ['replace garage-storage-1-0'],
    ],
    [
      'a suspended cluster is left alone',
      (fixture) => [fixture.outdate(), (fixture.resource.spec.maintenance = { suspended: true })],
      [],
    ],
    [
      'a deleted node keeps its role at the factor',
      (fixture) => [scaleTo(fixture, 2), fixture.remove(2)],
      [],
    ],
    [
      'a deleted node stops serving, then loses its role',
      (fixture) => [scaleTo(fixture, 3), fixture.remove(3)],
      ['label garage-storage-3-0 false', 'apply layout 2'],
      4,
    ],
    [
      'a deleted node keeps its role while a remaining node is down',
      (fixture) => [scaleTo(fixture, 3), fixture.remove(3), fixture.kill(0)],
      [],
      4,
    ],
    [
      'a deleted node that the spec still asks for keeps its role',
      (fixture) => fixture.remove(3),
      [],
      4,
    ],
  ].map(([name, change, actions, size]) => ({ name, change, actions, size })),
)('$name', ({ change, actions, size }) => {
  expect(planAfter(change, size).actions.map(({ id }) => id)).toEqual(actions);
});

test('scaling below the factor keeps every node', () => {
  const plan = planAfter((fixture) => scaleTo(fixture, 2), 4);
  expect(plan.keep).toEqual([
    'GarageNode store/garage-storage-2',
    'GarageNode store/garage-storage-3',
  ]);
  expect(plannedCondition(plan, 'StorageScaleDownBlocked')).toMatchObject({
    status: 'True',
    reason: 'BelowReplicationFactor',
  });
});

test('Manual releases the nodes instead of deleting them', () => {
  expect(planAfter(({ resource }) => (resource.spec.layoutPolicy = 'Manual')).release).toHaveLength(
    3,
  );
});

test('a new factor reaches no config, and a condition names it', () => {
  const plan = planAfter(({ resource }) => {
    resource.status = { replicationFactor: 3 };
    resource.spec.replication = { factor: 2 };
  });
  expect(
    plan.children.find(({ manifest }) => manifest.kind === 'ConfigMap').manifest.data[
      'garage.toml'
    ],
  ).toContain('replication_factor = 3');
  expect(plannedCondition(plan, 'ReplicationFactorApplied').reason).toBe('MigrationRequired');
});

test('a gateway without a role is named, and so is a role without a gateway', () => {
  const plan = planAfter(({ resource, nodeObjects, overview }) => {
    const [gateway] = nodeObjectsOf(
      cluster({ storage: { replicas: 0 }, gateway: { replicas: 1 } }),
    );
    resource.spec.gateway = { replicas: 1 };
    nodeObjects.push(gateway);
    overview.layout.roles.push({ id: 'gone', capacity: null, tags: ['cluster:garage/store'] });
  });
  const trueWith = (text: string) => ({ status: 'True', message: expect.stringContaining(text) });
  expect(plannedCondition(plan, 'GatewayLayoutDegraded')).toMatchObject(
    trueWith('garage-gateway-0'),
  );
  expect(plannedCondition(plan, 'GatewayTombstones')).toMatchObject(trueWith('gone'));
  expect(
    plannedCondition(
      planAfter(() => {}),
      'GatewayTombstones',
    ),
  ).toBeUndefined();
});

test('pod extras that fit no pod are named, and restart nothing', () => {
  const side = { name: 'side', image: 'i', volumeMounts: [{ name: 'shared', mountPath: '/s' }] };
  const withExtras = (extras) =>
    planAfter(({ resource }) => Object.assign(resource.spec.storage, extras));
  const broken = withExtras({ extraContainers: [side] });
  expect(broken.actions).toEqual([]);
  expect(plannedCondition(broken, 'PodExtrasValid')).toMatchObject({
    status: 'False',
    message: expect.stringMatching(/^garage-storage-0: extraContainers "side" mounts "shared"/),
  });
  const complete = withExtras({ extraContainers: [side], extraVolumes: [{ name: 'shared' }] });
  expect(plannedCondition(complete, 'PodExtrasValid').status).toBe('True');
  expect(plannedCondition(withExtras({}), 'PodExtrasValid')).toBeUndefined();
});

test.each([
  [undefined, {}, undefined],
  [{ name: 'admin', key: 'token' }, {}, 'WaitingForSecret'],
  [{ name: 'admin', key: 'token' }, { admin: { token: 'sesame' } }, 'Available'],
])('the admin token %j is looked up in the Secrets %j', (adminTokenSecretRef, secrets, reason) => {
  const resource = cluster({ admin: { adminTokenSecretRef } });
  const result = planStorage(resource, { ...observationOf(resource, []), sources: { secrets } });
  expect(plannedCondition(result, 'OperatorAdminTokenReady')?.reason).toBe(reason);
});
