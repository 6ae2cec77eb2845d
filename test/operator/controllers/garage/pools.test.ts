import { describe, expect, test } from '@jest/globals';
import { poolNodeOf } from '../../../../constructs/garage/pool-nodes.js';
import { NODE } from '../../../../crds/garage/index.js';
import { planChildren } from '../../../../operator/controllers/garage/cluster/children.js';
import { planOutOfService } from '../../../../operator/controllers/garage/cluster/pools/out-of-service.js';
import { hostPathsRefusalOf } from '../../../../operator/controllers/garage/node/host-paths.js';
import { volumesRefusalOf } from '../../../../operator/controllers/garage/node/mounts.js';
import { PlanBuilder } from '../../../../operator/sdk/index.js';
import { cluster, node, pool } from '../../../crds/garage/resources.js';
import { observationOf, plannedCondition } from './cluster-fixture.js';

const PREFIX = 'garage-node-local-';
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };
const ID = 'ab'.repeat(32);

const clusterWith = (pools: string[], factor = 1) =>
  cluster({
    replication: { factor },
    storage: { replicas: 0, nodeLocalPools: pools.map((name) => pool(name)) },
  });

/** Returns the GarageNode for a name such as `fast/a`, which is a pool and a Kubernetes Node. */
function poolNode(member: string, metadata = {}) {
  const [name, host] = member.split('/');
  const resource = clusterWith([name]);
  const made = poolNodeOf(resource, resource.spec.storage.nodeLocalPools[0], host);
  return { ...made, metadata: { ...made.metadata, ...metadata }, status: READY };
}

function planFor({ selected, existing = [], deleted = [], factor, change }) {
  const resource = clusterWith(Object.keys(selected), factor);
  const nodes = [
    ...existing.map((each) => poolNode(each)),
    ...deleted.map((each) => poolNode(each, { deletionTimestamp: 'now' })),
  ];
  const observed = observationOf(
    resource,
    nodes.map((each) => ({ node: each, config: {} })),
  );
  observed.poolHosts = { selected: new Map(Object.entries(selected)) };
  change?.(observed, resource);
  const builder = new PlanBuilder(resource, observed.children);
  const { wanted, release } = planChildren(builder, resource, observed);
  const plan = builder.build({ gated: false });
  const written = plan.children
    .map(({ manifest }) => manifest)
    .filter(({ kind }) => kind === NODE.kind);
  const short = (name: string) => name.split(PREFIX)[1];
  return {
    nodes: written,
    written: written.map(({ metadata }) => short(metadata.name)),
    kept: plan.keep.map(short),
    wanted: [...wanted].map(short),
    release,
    ...plannedCondition(plan, 'NodeLocalPoolsReady'),
  };
}

describe('a pool', () => {
  const roleOf = (host: string) => (observed) => {
    const tags = [
      'cluster-uid:',
      'node-local-pool:fast',
      `kubernetes-node:${host}`,
      `${PREFIX}fast-${host}-0`,
    ];
    observed.report = { overview: { layout: { roles: [{ tags }] } } };
  };

  test.each([
    [
      'gives each selected Node a GarageNode',
      { selected: { fast: ['a', 'b'] }, existing: ['fast/a'] },
      { written: ['fast-a', 'fast-b'], reason: 'MembersNotReady' },
    ],
    [
      'is ready with its GarageNodes',
      { selected: { fast: ['a'] }, existing: ['fast/a'] },
      { written: ['fast-a'], status: 'True' },
    ],
    [
      'deletes the GarageNode of a Node that leaves the selector',
      { selected: { fast: ['a'] }, existing: ['fast/a', 'fast/b'] },
      { written: ['fast-a'], kept: [], wanted: ['fast-a'], reason: 'Draining' },
    ],
    [
      'keeps that GarageNode while too few would remain',
      { selected: { fast: ['a'] }, existing: ['fast/a', 'fast/b'], factor: 2 },
      { written: ['fast-a'], kept: ['fast-b'] },
    ],
    [
      'keeps its nodes when its selector matches nothing',
      { selected: { fast: [], slow: ['b'] }, existing: ['fast/a', 'slow/b'] },
      { written: ['fast-a', 'slow-b'], reason: 'WaitingForMembers' },
    ],
    [
      'is drained when it leaves the spec, also under Manual',
      {
        selected: { slow: ['b'] },
        existing: ['fast/a', 'slow/b'],
        change: (_, resource) => (resource.spec.layoutPolicy = 'Manual'),
      },
      { written: ['slow-b'], kept: [], release: [], reason: 'Draining' },
    ],
    [
      'does not take a new Node that another pool selects too',
      { selected: { fast: ['a'], slow: ['a'] } },
      { written: [], reason: 'NodeInTwoPools' },
    ],
    [
      'keeps a Node that another pool begins to select',
      { selected: { fast: ['a'], slow: ['a'] }, existing: ['slow/a'] },
      { written: ['slow-a'], reason: 'NodeInTwoPools' },
    ],
    [
      'does not take a Node that is still leaving another pool',
      { selected: { fast: ['b'], slow: ['a'] }, existing: ['fast/b'], deleted: ['fast/a'] },
      { written: ['fast-b'], wanted: ['fast-b'] },
    ],
    [
      'goes by the last list while Nodes cannot be listed',
      {
        selected: { fast: [] },
        existing: ['fast/a'],
        deleted: ['fast/b'],
        change(observed, resource) {
          observed.poolHosts = { error: 'forbidden' };
          resource.status.nodeLocalPools = [{ name: 'fast', selectedNodes: ['a', 'b'] }];
        },
      },
      { written: ['fast-a'], wanted: ['fast-a', 'fast-b'], reason: 'NodesUnreadable' },
    ],
    [
      'changes nothing in a namespace that may not use host paths',
      {
        selected: { fast: ['b'] },
        existing: ['fast/a'],
        change: (observed) => (observed.poolHosts = { refusal: 'no label' }),
      },
      { written: [], kept: ['fast-a'], reason: 'HostPathsNotAllowed' },
    ],
    [
      'changes nothing if it selects more Nodes than a layout can hold',
      { selected: { fast: Array.from({ length: 257 }, (_, index) => `n${index}`) } },
      { written: [], reason: 'TooManyNodes' },
    ],
    [
      'makes the GarageNode of a role that has none, in order to drain it',
      { selected: { fast: ['a'] }, existing: ['fast/a'], change: roleOf('b') },
      { written: ['fast-a', 'fast-b'], wanted: ['fast-a'] },
    ],
    [
      'names such a role if its pool is gone',
      { selected: { slow: ['a'] }, existing: ['slow/a'], change: roleOf('b') },
      { written: ['slow-a'], reason: 'RoleWithoutNode' },
    ],
  ])('%s', (_name, given, expected) => expect(planFor(given)).toMatchObject(expected));

  test('gives up an identity only on the node that the annotation names', () => {
    const annotations = { 'garage.rajsingh.info/node-local-replace-identity': `fast/b/${ID}` };
    const { nodes } = planFor({
      selected: { fast: ['a', 'b'] },
      change: (_, resource) => Object.assign(resource.metadata, { annotations }),
    });
    expect(
      nodes.map(
        ({ metadata }) => metadata.annotations['garage.rajsingh.info/acknowledge-lost-source'],
      ),
    ).toEqual([undefined, ID]);
  });
});

describe('a node that is asked to go out of service', () => {
  const NAME = `${PREFIX}fast-a`;
  const KEY = 'garage.rajsingh.info/node-local-out-of-service';

  function stateAfter(change) {
    const resource = clusterWith(['fast'], 3);
    resource.metadata.annotations = { [KEY]: 'fast/a' };
    resource.status = {
      conditions: [{ type: 'FullyReplicated', status: 'True', reason: 'Verified' }],
    };
    const members = [ID, 'b', 'c'].map((id, index) => ({
      id,
      name: `${PREFIX}fast-${'abc'[index]}`,
      pod: {},
      report: {},
      workload: { spec: { replicas: 1 } },
    }));
    const overview = {
      layout: { version: 1, roles: members.map(({ id }) => ({ id, capacity: 1 })) },
      peers: members.map(({ id }) => ({ id, isUp: true })),
      history: { currentVersion: 1, versions: [] },
    };
    const unverify = () => (resource.status.conditions = []);
    change({
      ...resource,
      annotations: resource.metadata.annotations,
      members,
      overview,
      unverify,
    });
    const builder = new PlanBuilder(resource, { all: [] });
    planOutOfService(builder, resource, members, overview);
    const plan = builder.build({ gated: false });
    return [plan.status.outOfServiceNode, plannedCondition(plan, 'NodeOutOfService')?.reason];
  }

  const acknowledge = (id: string) => (fixture) => {
    fixture.unverify();
    fixture.annotations[`${KEY}-acknowledge-unverified`] = id;
  };

  test.each([
    ['stops after a proof', () => {}, [NAME, 'Stopping']],
    ['runs on without one', ({ unverify }) => unverify(), [undefined, 'NotVerified']],
    ['stops without one if its id is acknowledged', acknowledge(ID), [NAME, 'Stopping']],
    ['runs on if another id is', acknowledge('cd'.repeat(32)), [undefined, 'WrongNodeId']],
    [
      'runs on while another node is down',
      ({ overview }) => (overview.peers[1].isUp = false),
      [undefined, 'NodesDown'],
    ],
    [
      'runs on while another node does not answer',
      ({ members }) => delete members[1].report,
      [undefined, 'NodesDown'],
    ],
    [
      'runs on while data moves',
      ({ overview }) => overview.history.versions.push({ status: 'Draining' }),
      [undefined, 'Draining'],
    ],
    [
      'runs on while another node leaves',
      ({ members }) => Object.assign(members[1], { leaving: true, role: {} }),
      [undefined, 'Draining'],
    ],
    [
      'stops although another node is refused its drain',
      ({ members, status }) => {
        Object.assign(members[1], { leaving: true, role: {} });
        status.conditions.push({ type: 'StorageScaleDownBlocked', status: 'True' });
      },
      [NAME, 'Stopping'],
    ],
    [
      'stays stopped once the proof is void',
      ({ status, members, unverify }) => {
        unverify();
        status.outOfServiceNode = NAME;
        Object.assign(members[0], { pod: undefined, workload: { spec: { replicas: 0 } } });
      },
      [NAME, 'Stopped'],
    ],
    [
      'starts again when the annotation goes',
      ({ status, annotations }) => [(status.outOfServiceNode = NAME), delete annotations[KEY]],
      [undefined, undefined],
    ],
    ['must exist', ({ annotations }) => (annotations[KEY] = 'fast/x'), [undefined, 'UnknownNode']],
  ])('%s', (_name, change, expected) => expect(stateAfter(change)).toEqual(expected));
});

describe("the pod of a pool's node", () => {
  const subject = poolNode('fast/a', { creationTimestamp: '2030' });
  const namespace = (name: string, level?: string) => ({
    kind: 'Namespace',
    metadata: { name, labels: { 'pod-security.kubernetes.io/enforce': level } },
  });
  const PRIVILEGED = [namespace('store', 'privileged'), namespace('other', 'privileged')];
  const rival = (member: string, creationTimestamp: string, metadata = {}) =>
    poolNode(member, { namespace: 'other', creationTimestamp, ...metadata });
  const podOn = (nodeName: string, name: string, path: string, labels = {}) => ({
    kind: 'Pod',
    metadata: { name: 'pod', namespace: 'store', labels },
    spec: { nodeName, volumes: [{ name, hostPath: { path } }] },
  });
  const own = { 'garage.rajsingh.info/node': subject.metadata.name };

  test.each([
    ['is made in a privileged namespace', PRIVILEGED, undefined],
    ['is not made in a namespace without a level', [namespace('store')], 'HostPathsNotAllowed'],
    [
      'waits for an older node on its folders',
      [...PRIVILEGED, rival('fast/a', '2029')],
      'HostPathInUse',
    ],
    ['does not wait for a younger one', [...PRIVILEGED, rival('fast/a', '2031')], undefined],
    ['does not wait for one on another Node', [...PRIVILEGED, rival('fast/b', '2029')], undefined],
    [
      'does not wait for one that may have no pod',
      [...PRIVILEGED, rival('fast/a', '2029', { namespace: 'tenant' })],
      undefined,
    ],
    [
      'waits for a pod on a parent folder',
      [...PRIVILEGED, podOn('a', 'data', '/srv')],
      'HostPathInUse',
    ],
    [
      'does not wait for itself',
      [...PRIVILEGED, podOn('a', 'data', '/srv/fast/data', own)],
      undefined,
    ],
    ['does not wait for a sidecar', [...PRIVILEGED, podOn('a', 'exporter', '/srv')], undefined],
  ])('%s', (_name, objects, reason) => {
    const reader = {
      list: ({ kind }, matches) =>
        [subject, ...objects].filter((each) => each.kind === kind && matches(each)),
    };
    expect(hostPathsRefusalOf(reader, subject)?.reason).toBe(reason);
  });

  const workloadWith = (name: string, mountPath: string, rest: object, templates = []) => ({
    spec: {
      volumeClaimTemplates: templates.map((each) => ({ metadata: { name: each } })),
      template: {
        spec: { containers: [{ name: 'garage', volumeMounts: [{ name, mountPath }] }], ...rest },
      },
    },
  });

  test('keeps the folder that it has', () => {
    const onFolder = (path: string) =>
      workloadWith('data', '/data/data', { volumes: [{ name: 'data', hostPath: { path } }] });
    expect(volumesRefusalOf(subject, onFolder('/srv/fast/data'))).toBeUndefined();
    expect(volumesRefusalOf(subject, onFolder('/mnt/old')).message).toMatch(
      '/mnt/old at /data/data',
    );
  });

  test('keeps a claim where it is mounted, like any other pod', () => {
    const manual = node({ storage: { dataPaths: [{ size: '1Gi' }] } });
    const live = workloadWith('data-0', '/data/elsewhere', {}, ['metadata', 'data-0']);
    expect(volumesRefusalOf(manual, live).message).toMatch('data-0 at /data/elsewhere');
  });
});
