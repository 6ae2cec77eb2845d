import { expect, test } from '@jest/globals';
import { garageNodeKind } from '../../../../crds/garage/index.js';
import { withSpecTransferred } from '../../../../operator/children/field-managers.js';
import { planStorage } from '../../../../operator/controllers/garage/cluster/plan.js';
import { cluster, node } from '../../../crds/garage/resources.js';
import { nodeObjectsOf, observationOf, plannedCondition } from './cluster-fixture.js';

const IMAGE_USER = 'glance-operator/run-as-image-user';

/** Returns the first plan for a cluster as the upstream operator leaves it, after `change`. */
function planAfter(change?) {
  const resource = cluster();
  const nodeObjects = nodeObjectsOf(resource);
  for (const { node: each, pod } of nodeObjects) {
    each.metadata.labels = { 'garage.rajsingh.info/auto-node-slot': each.metadata.name };
    Object.assign(pod.metadata, {
      labels: {},
      annotations: { 'garage.rajsingh.info/pod-spec-hash': 'a' },
    });
  }
  const observed = observationOf(resource, nodeObjects);
  const pods = nodeObjects.map(({ pod }) => pod);
  observed.podsAndWorkloads = pods;
  observed.sources = { secrets: { 'garage-rpc-secret': { 'rpc-secret': '5a'.repeat(32) } } };
  observed.children.all.push({ kind: 'Service', metadata: { name: 'garage', namespace: 'store' } });
  change?.({ resource, observed, pods, nodes: nodeObjects.map((objects) => objects.node) });
  return planStorage(resource, observed, new Date());
}

const kindsIn = ({ children }) => children.map(({ manifest }) => manifest.kind);
const onOldClaim = ({ nodes }) => (nodes[1].spec.storage.data = { existingClaim: 'data-garage-1' });

test('the Services keep their selectors until every pod has the label that ours select', () => {
  const first = planAfter();
  expect(kindsIn(first)).not.toContain('Service');
  expect(first.keep).toContain('Service store/garage');
  expect(first.actions.filter(({ id }) => id.endsWith('as serving'))).toHaveLength(3);

  const labelled = planAfter(({ pods }) =>
    pods.forEach(({ metadata }) => (metadata.labels['glance-operator/serving'] = 'true')),
  );
  expect(kindsIn(labelled)).toContain('Service');
});

test("the pods go on as the image's user, unless the annotation says otherwise", () => {
  expect(planAfter().annotations[IMAGE_USER]).toBe('true');
  const declined = planAfter(
    ({ resource }) => (resource.metadata.annotations = { [IMAGE_USER]: 'false' }),
  );
  expect(declined.annotations[IMAGE_USER]).toBeUndefined();
});

test.each([
  ['LegacyStatefulSet', ({ observed }) => (observed.upstreamWorkloads = ['garage'])],
  ['RpcSecretMissing', ({ observed }) => (observed.sources = {})],
])('with %s, nothing is changed', (reason, change) => {
  const plan = planAfter(change);
  expect(plannedCondition(plan, 'TakenOver').reason).toBe(reason);
  expect(plan).toMatchObject({ children: [], actions: [], faults: { NodesReady: reason } });
  expect(plan.keep).toHaveLength(4);
});

test('a node that was migrated from the legacy layout keeps its claim', () => {
  const { manifest } = planAfter(onOldClaim).children.find(
    ({ manifest: { metadata } }) => metadata.name === 'garage-storage-1',
  );
  expect(manifest.spec.storage.data).toEqual({ existingClaim: 'data-garage-1' });
});

test('under Manual, a node on an old claim is released as it is', () => {
  const plan = planAfter((fixture) => [
    onOldClaim(fixture),
    (fixture.resource.spec.layoutPolicy = 'Manual'),
  ]);
  expect(plannedCondition(plan, 'TakenOver').reason).toBe('Restarting');
  expect(kindsIn(plan)).not.toContain('GarageNode');
  expect(plan.release).toHaveLength(3);
});

test.each([
  ['/data/data-0', 0],
  ['/data/elsewhere', 1],
])('giving a disk the path %s for the first time has %d violations', (path, count) => {
  const withDisk = (disk: object) => node({ storage: { dataPaths: [{ size: '1Gi', ...disk }] } });
  const request = { operation: 'update', previous: withDisk({}) };
  expect(garageNodeKind.admit(withDisk({ path }), request).violations).toHaveLength(count);
});

test('only the spec changes its field manager, and only before our first write', () => {
  const [metadata, spec] = [
    { 'f:metadata': { 'f:finalizers': {} } },
    { 'f:spec': { 'f:env': {} } },
  ];
  const theirs = { manager: 'manager', operation: 'Update' };
  const transfer = (managedFields) =>
    withSpecTransferred({ metadata: { managedFields } }, 'manager', 'ours');
  const before = [{ ...theirs, fieldsV1: { ...metadata, ...spec } }];
  const ours = { manager: 'ours', operation: 'Apply', fieldsV1: spec };
  expect(transfer(before)).toEqual([{ ...theirs, fieldsV1: metadata }, ours]);
  expect(transfer([...before, ours])).toBeUndefined();
});
