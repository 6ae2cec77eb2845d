import { expect, test } from '@jest/globals';
import { garageClusterKind, garageNodeKind } from '../../../../crds/garage/index.js';
import { planStorage } from '../../../../operator/controllers/garage/cluster/plan.js';
import { unusedClaimsOf } from '../../../../operator/controllers/garage/node/claims.js';
import { plan as planNode } from '../../../../operator/controllers/garage/node/plan.js';
import { cluster, node, STORAGE } from '../../../crds/garage/resources.js';
import { nodeObjectsOf, observationOf, plannedCondition } from './cluster-fixture.js';

const NOW = new Date();
const FAST = { size: '5Gi', storageClassName: 'fast' };
const TWO_DISKS = { paths: ['/a', '/b'].map((path) => ({ path, capacity: '1Gi' })) };

const nodesIn = (plan) =>
  plan.children.map(({ manifest }) => manifest).filter(({ kind }) => kind === 'GarageNode');

test.each([FAST, TWO_DISKS])(
  'scaling to zero, changing the data to %j and scaling up is admitted, and touches no data',
  (data) => {
    const steps = [{}, { replicas: 0 }, { replicas: 0, data }, { replicas: 4, data }].map(
      (storage) => cluster({ storage }),
    );
    const live = nodeObjectsOf(steps[0]);
    const plans = steps.slice(1).map((resource, index) => {
      const request = { operation: 'update', previous: steps[index] };
      expect(garageClusterKind.admit(resource, request).violations).toEqual([]);
      return planStorage(resource, observationOf(resource, live), NOW);
    });
    for (const { keep } of plans.slice(0, 2))
      expect(keep).toEqual(live.map(({ node }) => `GarageNode store/${node.metadata.name}`));

    const written = nodesIn(plans[2]);
    for (const [index, { node: previous }] of live.entries()) {
      expect(written[index].spec).toEqual(previous.spec);
      const admission = garageNodeKind.admit(written[index], { operation: 'update', previous });
      expect(admission.violations).toEqual([]);
    }
    expect(written[3].spec).toEqual(nodeObjectsOf(steps[3])[3].node.spec);
    expect(plannedCondition(plans[2], 'VolumeTemplatesApplied')).toMatchObject({
      reason: 'EarlierVolumesKept',
      message: expect.stringMatching(/storage-1, garage-storage-2; .*cycle=true/),
    });
  },
);

test('a larger size reaches the nodes that exist', () => {
  const resource = cluster({ storage: { data: { size: '20Gi' } } });
  const plan = planStorage(resource, observationOf(resource, nodeObjectsOf(cluster())), NOW);
  expect(nodesIn(plan).map(({ spec }) => spec.storage.data.size)).toEqual(Array(3).fill('20Gi'));
  expect(plannedCondition(plan, 'VolumeTemplatesApplied')).toBeUndefined();
});

test('a node that comes back on a retained claim of another class is named', () => {
  const resource = cluster({ storage: { data: FAST } });
  const claims = [
    { metadata: { name: 'data-garage-storage-1-0' }, spec: { storageClassName: 'a' } },
  ];
  const plan = planStorage(resource, { ...observationOf(resource, []), claims }, NOW);
  expect(plannedCondition(plan, 'VolumeTemplatesApplied').message).toContain(': garage-storage-1;');
});

test.each([
  [STORAGE, 'Updating'],
  [{ ...STORAGE, data: { existingClaim: 'data-manual-0' } }, 'Updating'],
  [{ ...STORAGE, data: { type: 'EmptyDir' } }, 'VolumesChanged'],
  [{ metadata: STORAGE.metadata, dataPaths: [{ size: '1Gi' }] }, 'VolumesChanged'],
])('a node that is made again on its claims with %j reports %s', (storage, reason) => {
  const labels = { 'garage.rajsingh.info/cluster': 'garage' };
  const claims = ['metadata-manual-0', 'data-manual-0', 'data-other-manual-0'].map((name) => ({
    metadata: { name, labels },
  }));
  const resource = node({ storage });
  const observed = {
    cluster: cluster(),
    credentialsSecretName: 'credentials',
    children: { all: [], current: () => undefined },
    results: new Map(),
    disks: [],
    unusedClaims: unusedClaimsOf({ list: (_kind, matches) => claims.filter(matches) }, resource),
  };
  const plan = planNode(resource, observed, NOW);
  expect(plannedCondition(plan, 'WorkloadReady').reason).toBe(reason);
  expect(plan.children.length > 0).toBe(reason === 'Updating');
});
