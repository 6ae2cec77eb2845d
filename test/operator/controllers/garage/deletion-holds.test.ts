import { describe, expect, test } from '@jest/globals';
import { CLUSTER, GROUP } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { planDeletion } from '../../../../operator/controllers/garage/cluster/deletion.js';
import { nodeController } from '../../../../operator/controllers/garage/node/controller.js';
import { cluster, node } from '../../../crds/garage/resources.js';

const HELD = { blockDeletion: true, blockOrphaning: true, reconcile: true };
const SUSPENDED = { maintenance: { suspended: true } };
const DELETE_CLAIMS = { pvcRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' } };
const CLAIM = { kind: 'PersistentVolumeClaim', metadata: { name: 'data-manual-0' } };

/** Returns a context whose caches hold the cluster, and a claim of the node `manual`. */
function contextWith(resource) {
  const reader = {
    get: async (kind) => (kind === CLUSTER ? resource : undefined),
    list: ({ kind }, matches) => [CLAIM].filter((each) => each.kind === kind && matches(each)),
  };
  return { cluster: async () => reader };
}

/** Returns a cluster whose policy is to delete claims, so that a missed hold shows as an action. */
function clusterWith(spec: object, metadata: object = {}) {
  const resource = cluster({ ...spec, storage: DELETE_CLAIMS });
  Object.assign(resource.metadata, metadata);
  return resource;
}

const DELETED = { deletionTimestamp: 'now', finalizers: [`garagecluster.${GROUP}/finalizer`] };
const actionsOf = ({ actions = [] }) => actions.map(({ id }) => id);

describe('a deleted GarageCluster', () => {
  const DRAIN = { [`${GROUP}/drain`]: 'true' };
  const FOLLOWER = { layoutManagement: { siteRole: 'Follower' } };
  const remoteClusters = [{ name: 'a', zone: 'a', connection: { adminApiEndpoint: 'http://a' } }];

  function planFor(spec: object, annotations: object) {
    const resource = clusterWith(spec, { ...DELETED, annotations });
    return planDeletion(resource, [node()], contextWith(resource));
  }

  test.each([
    ['Suspended', SUSPENDED, {}],
    ['Suspended', { ...SUSPENDED, deletionPolicy: 'Destroy' }, {}],
    ['Draining', { deletionPolicy: 'Drain' }, {}],
    ['Draining', {}, DRAIN],
    ['DeletionPolicyRequired', FOLLOWER, {}],
    ['DeletionPolicyRequired', { remoteClusters }, {}],
  ])('is held as %s with the spec %j and the annotations %j', async (reason, spec, annotations) => {
    const plan = await planFor(spec, annotations);
    expect(plan).toMatchObject({
      ...HELD,
      conditions: [{ type: 'DeletionBlocked', status: 'True', reason }],
    });
    expect(actionsOf(plan)).toEqual([]);
  });

  test.each([
    ['False', { observedPodUid: 'pod', inLayout: false }, undefined],
    ['True', { inLayout: false }, undefined],
    ['True', { observedPodUid: 'pod', inLayout: false }, 3],
  ])(
    'with Drain, is blocked: %s, for the node %j and the recorded factor %s',
    async (status, member, replicationFactor) => {
      const resource = clusterWith({ remoteClusters, deletionPolicy: 'Drain' }, DELETED);
      resource.status = { members: [member], replicationFactor };
      const plan = await planDeletion(resource, [node()], contextWith(resource));
      expect(plan.conditions).toMatchObject([{ type: 'DeletionBlocked', status }]);
    },
  );

  test.each([
    [{}, {}],
    [{ deletionPolicy: 'Destroy' }, DRAIN],
    [{ ...FOLLOWER, deletionPolicy: 'Destroy' }, {}],
  ])('is torn down with the spec %j and the annotations %j', async (spec, annotations) => {
    const plan = await planFor(spec, annotations);
    expect(plan.conditions).toMatchObject([{ type: 'DeletionBlocked', status: 'False' }]);
    expect(actionsOf(plan)).toEqual(['delete data-manual-0']);
  });
});

describe('a deleted GarageNode', () => {
  const WORKLOAD = { ...kinds.StatefulSet, metadata: { name: 'manual' } };
  const POOL = { backing: 'NodeLocalPool', kubernetesNodeName: 'a', nodeLocalPoolName: 'a' };

  function planFor({ spec = {}, owner = clusterWith({}), departure, children = [WORKLOAD] }) {
    const subject = node(spec);
    subject.metadata.uid = 'uid';
    owner.status = { ...owner.status, members: [{ uid: 'uid', departure }] };
    return nodeController.ownership.planDeletion(subject, children, contextWith(owner));
  }

  function withoutStorage() {
    const resource = clusterWith({});
    delete resource.spec.storage;
    return resource;
  }

  test.each([
    ['it is suspended', { spec: SUSPENDED }, /maintenance.suspended/],
    ['its cluster is suspended', { owner: clusterWith(SUSPENDED) }, /maintenance.suspended/],
    ['it was edited into a node-local pool', { spec: POOL }, /NodeLocalPool; undo/],
    ['its cluster was edited into a handle', { owner: withoutStorage() }, /no storage; undo/],
    ['it is not drained', { departure: undefined }, /keeps running/],
    [
      "its cluster's deletion is held",
      { owner: clusterWith({ deletionPolicy: 'Drain' }, DELETED), departure: undefined },
      /keeps running/,
    ],
  ])('keeps its pod and claims while %s', async (_name, given, cause) => {
    const plan = await planFor({ departure: 'Drained', ...given });
    expect(plan).toMatchObject({
      ...HELD,
      conditions: [
        { type: 'DrainPrepared', status: 'False', message: expect.stringMatching(cause) },
      ],
    });
    expect(actionsOf(plan)).toEqual([]);
  });

  test('goes at once if it is of a node-local pool and never had a pod', async () => {
    expect(await planFor({ spec: POOL, children: [] })).toEqual({});
  });

  test('loses its claims only if it was drained', async () => {
    expect(actionsOf(await planFor({ departure: 'Drained' }))).toEqual(['delete data-manual-0']);
    expect(await planFor({ departure: 'Undrained' })).toEqual({});
  });
});
