import {
  garageClusterKind,
  type GarageClusterResource,
  type GarageNodeResource,
  NODE,
  OWNS,
} from '../../../crds/garage/index.js';
import type { KubeObject } from '../../../crds/object.js';
import type {
  Controller,
  ControllerContext,
  DeletionPlan,
  Surroundings,
} from '../../controller.js';
import { isOfKind } from '../../workloads/state.js';
import { parenthood } from '../common.js';
import { ADMIN_API_READY } from '../connection.js';
import { discardClaims } from '../node/claims.js';
import { CREDENTIALS } from './children.js';
import { type HandleObservation, observeHandle, planHandle } from './handle.js';
import { TOPOLOGY } from './layout.js';
import { NODES_READY } from './nodes.js';
import { type Observation, observeStorage } from './observe.js';
import { planStorage } from './plan.js';
import { ROLLOUT } from './rollout.js';

export function clusterController({
  clusterDomain,
}: ControllerContext): Controller<GarageClusterResource, Observation | HandleObservation> {
  return {
    kind: garageClusterKind,
    component: 'garagecluster-controller',
    readiness: [CREDENTIALS, NODES_READY, ADMIN_API_READY, TOPOLOGY, ROLLOUT],
    parent: parenthood(garageClusterKind, OWNS.cluster, planDeletion),
    observe: (cluster, world) =>
      cluster.spec.storage
        ? observeStorage(cluster, world, clusterDomain)
        : observeHandle(cluster, world),
    plan: (cluster, observed) =>
      'seats' in observed ? planStorage(cluster, observed) : planHandle(cluster, observed),
  };
}

/** Claims go first: once the cluster has, nobody knows its policy. Kubernetes keeps them while in use. */
async function planDeletion(
  cluster: GarageClusterResource,
  children: readonly KubeObject[],
  world: Surroundings,
): Promise<DeletionPlan> {
  const view = await world.cluster(undefined);
  const actions = children
    .filter((child): child is GarageNodeResource => isOfKind(child, NODE))
    .flatMap((node) => discardClaims(view, cluster, node, 'whenDeleted'));
  return { actions, hold: actions.length > 0 };
}
