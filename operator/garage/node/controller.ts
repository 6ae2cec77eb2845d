import { configNameOf } from '../../../constructs/garage/config.js';
import { podNameOf } from '../../../constructs/garage/names.js';
import {
  CLUSTER,
  garageClusterKind,
  type GarageClusterResource,
  garageNodeKind,
  type GarageNodeResource,
  OWNS,
} from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import {
  conditionOf,
  type Controller,
  type DeletionPlan,
  fails,
  holds,
  type Surroundings,
  type World,
} from '../../controller.js';
import { podRefusalProbe } from '../../workloads/pod-refusal.js';
import { isOfKind } from '../../workloads/state.js';
import { inForce } from '../cluster/children.js';
import { TOPOLOGY } from '../cluster/layout.js';
import { parenthood } from '../common.js';
import type { Pod } from '../pods.js';
import { claimedDisksOf, discardClaims } from './claims.js';
import { JOINED, memberIn, type Observation, plan, WORKLOAD } from './plan.js';

const DRAINED = 'DrainPrepared';

export const nodeController: Controller<GarageNodeResource, Observation> = {
  kind: garageNodeKind,
  component: 'garagenode-controller',
  readiness: [WORKLOAD, JOINED],
  parent: parenthood(garageNodeKind, OWNS.node, (node, _children, world) =>
    planDeletion(node, world),
  ),
  observe,
  plan,
};

async function observe(node: GarageNodeResource, world: World): Promise<Observation> {
  const view = await world.cluster(undefined);
  const { children, results } = world;
  const stored = await view.get<GarageClusterResource>(CLUSTER, node.spec.clusterRef.name);
  const admitted = stored && garageClusterKind.admit(stored, { operation: 'reconcile' }).resource;
  const cluster = admitted && inForce(admitted);
  const name = cluster?.status?.credentialsSecretName;
  const hasInputs =
    cluster &&
    name &&
    (await view.get(kinds.Secret, name)) &&
    (await view.get(kinds.ConfigMap, configNameOf({ cluster })));
  const pod = await view.get<Pod>(kinds.Pod, podNameOf(node.metadata.name));
  const workload = children.all.find((child) => isOfKind(child, kinds.StatefulSet));
  return {
    ...{ children, results, pod },
    cluster: cluster ?? stored,
    credentialsSecretName: hasInputs ? name : undefined,
    podRefusal: workload && !pod ? world.probe(podRefusalProbe(view.client, workload)) : undefined,
    disks: claimedDisksOf(view, node),
  };
}

/** The pod keeps running until the cluster has moved the node's data away. */
async function planDeletion(node: GarageNodeResource, world: Surroundings): Promise<DeletionPlan> {
  const view = await world.cluster(undefined);
  const cluster = await view.get<GarageClusterResource>(CLUSTER, node.spec.clusterRef.name);
  if (
    !cluster?.spec.storage ||
    cluster.metadata.deletionTimestamp ||
    node.spec.backing === 'NodeLocalPool'
  )
    return {};

  const departure = memberIn(cluster, node)?.departure;
  const suspended = [node, cluster].some(({ spec }) => spec.maintenance?.suspended);
  const status = { phase: 'Deleting' };
  if (!departure || suspended) {
    const cause = suspended
      ? 'maintenance.suspended is set'
      : conditionOf(cluster, TOPOLOGY)?.message;
    return {
      hold: true,
      status,
      conditions: [
        fails(
          DRAINED,
          'Draining',
          `the node keeps running: ${cause ?? 'its cluster has yet to see it'}`,
        ),
      ],
    };
  }
  if (departure === 'Undrained') return {};
  const actions = discardClaims(view, cluster, node, 'whenScaled');
  return {
    actions,
    hold: actions.length > 0,
    status,
    conditions: [holds(DRAINED, 'Drained', 'other nodes hold its data')],
  };
}
