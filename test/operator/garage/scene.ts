import { childrenOf } from '../../../constructs/child.js';
import { autoNodesOf, GarageWorkload } from '../../../constructs/garage/index.js';
import { newScope } from '../../../operator/garage/common.js';
import { fingerprintOf } from '../../../stacks/manifest.js';

export const CREDENTIALS = 'garage-credentials';

/** The GarageNodes of a cluster, each with a current StatefulSet and a running pod. */
export function seatsOf(cluster) {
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
      workload: {
        metadata: { annotations: { 'glance-operator/fingerprint': fingerprintOf(child) } },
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

/** What a cluster's plan is given. Its Secrets count as still being written. */
export function observationOf(cluster, seats, survey, results = new Map()) {
  cluster.status = { ...cluster.status, credentialsSecretName: CREDENTIALS };
  return {
    ...{
      seats,
      survey,
      results,
      clusterDomain: 'cluster.local',
      users: [],
      sources: {},
      credentialsNames: [],
    },
    children: { all: seats.map(({ node }) => node), current: () => undefined },
    randomSecret: '0'.repeat(64),
    servesMonitors: true,
  };
}

export function findingIn(plan, type = 'StorageTopologyReady') {
  return plan.conditions.find((condition) => condition.type === type);
}
