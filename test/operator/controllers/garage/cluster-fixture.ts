/**
 * Builds what a GarageCluster's plan observes, as plain data. The unit tests start from a healthy
 * cluster, change one thing, and look at the plan.
 */
import { childrenOf } from '../../../../constructs/child.js';
import { autoNodesOf } from '../../../../constructs/garage/auto-nodes.js';
import { GarageWorkload } from '../../../../constructs/garage/workload.js';
import { manifestHashOf } from '../../../../operator/children/manifest.js';
import { planStorage } from '../../../../operator/controllers/garage/cluster/plan.js';
import { newScope } from '../../../../operator/controllers/garage/common.js';
import { nextStatus } from '../../../../operator/loop/status.js';
import { HASH_ANNOTATION } from '../../../../stacks/engine/tree.js';
import { cluster } from '../../../crds/garage/resources.js';

const CREDENTIALS = 'garage-credentials';

/** The GarageNodes of a cluster, each with a current StatefulSet and a running pod. */
export function nodeObjectsOf(cluster) {
  const consistencyMode = cluster.spec.replication?.consistencyMode ?? 'consistent';
  return autoNodesOf(cluster).map((node) => {
    const { name } = node.metadata;
    const [child] = childrenOf(
      new GarageWorkload(newScope(), 'Workload', {
        cluster,
        node,
        credentialsSecretName: CREDENTIALS,
      }),
    );
    return {
      node: { ...node, metadata: { ...node.metadata, uid: name, annotations: {} } },
      zone: node.spec.zone,
      frozen: false,
      config: { pod: { consistencyMode }, template: { consistencyMode } },
      workload: {
        metadata: { annotations: { [HASH_ANNOTATION]: manifestHashOf(child) } },
        spec: child.manifest.spec,
        status: { updateRevision: 'new' },
      },
      pod: {
        metadata: {
          name: `${name}-0`,
          uid: name,
          labels: { 'controller-revision-hash': 'new', 'glance-operator/serving': 'true' },
        },
        spec: { containers: [{ name: 'garage', ports: [] }] },
        status: {
          podIP: '127.0.0.1',
          containerStatuses: [{ name: 'garage', state: { running: {} } }],
        },
      },
    };
  });
}

/** Returns the observation for a cluster's plan. Its Secrets count as still being written. */
export function observationOf(cluster, nodeObjects, report, results = new Map()) {
  cluster.status = { ...cluster.status, credentialsSecretName: CREDENTIALS };
  return {
    nodeObjects,
    report,
    results,
    clusterDomain: 'cluster.local',
    podsAndWorkloads: [],
    claims: [],
    sources: {},
    credentialsNames: [],
    children: { all: nodeObjects.map(({ node }) => node), current: () => undefined },
    randomSecret: '0'.repeat(64),
    servesMonitors: true,
  };
}

export function plannedCondition(plan, type = 'StorageTopologyReady') {
  return plan.conditions.find((condition) => condition.type === type);
}

/** Stores a plan's status and annotations in the resource, as the loop does. */
export function storePlan(resource, plan) {
  const status = nextStatus(resource, plan, [], new Date());
  resource.status = JSON.parse(JSON.stringify(status));
  const annotations = Object.entries({ ...resource.metadata.annotations, ...plan.annotations });
  resource.metadata.annotations = Object.fromEntries(
    annotations.filter(([, value]) => value !== null),
  );
}

/** Returns the plan for a healthy cluster of `size` nodes, after `change` has modified it. */
export function planAfter(change, size = 3, spec = {}) {
  const fixture = healthyCluster(size, spec);
  change(fixture);
  return fixture.plan();
}

export function healthyCluster(size = 3, spec = {}) {
  const resource = cluster({ ...spec, storage: { ...spec.storage, replicas: size } });
  const nodeObjects = nodeObjectsOf(resource).map((objects) => ({ ...objects, api: {} }));
  const peers = nodeObjects.map((_, index) => ({ id: `id${index}`, isUp: true }));
  const tags = (name) => ['cluster:garage/store', 'cluster-uid:', 'tier:storage', name];
  const roles = nodeObjects.map(({ pod }, index) => ({
    id: `id${index}`,
    zone: 'default',
    capacity: 10 * 2 ** 30,
    tags: tags(pod.metadata.name),
  }));
  const layout = {
    version: 1,
    roles,
    parameters: { zoneRedundancy: 'maximum' },
    stagedRoleChanges: [],
  };
  const overview = {
    via: 'garage-storage-2',
    layout,
    peers,
    health: { status: 'healthy' },
    history: { currentVersion: 1, minAck: 1, versions: [] },
  };
  const nodeReports = new Map(
    nodeObjects.map(({ node }, index) => [
      node.metadata.name,
      { id: `id${index}`, layoutVersion: 1, peers, variables: {} },
    ]),
  );
  return {
    resource,
    nodeReports,
    nodeObjects,
    overview,
    outdate: () =>
      nodeObjects.forEach(({ pod }) => (pod.metadata.labels['controller-revision-hash'] = 'old')),
    remove: (index) =>
      Object.assign(nodeObjects[index].node.metadata, {
        deletionTimestamp: 'now',
        annotations: { 'glance-operator/node-id': `id${index}` },
      }),
    kill(index) {
      peers[index].isUp = false;
      nodeReports.delete(`garage-storage-${index}`);
    },
    plan(observed = {}, now = new Date()) {
      const report = { nodeReports, errors: new Map(), overview };
      return planStorage(
        resource,
        { ...observationOf(resource, nodeObjects, report), ...observed },
        now,
      );
    },
  };
}

export const scaleTo = ({ resource }, replicas: number) =>
  (resource.spec.storage.replicas = replicas);
