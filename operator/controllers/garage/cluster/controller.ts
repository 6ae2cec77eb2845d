import {
  garageClusterKind,
  type GarageClusterResource,
  OWNS,
} from '../../../../crds/garage/index.js';
import type { Controller, ControllerContext } from '../../../sdk/index.js';
import { ownershipOf } from '../common.js';
import { ADMIN_API_READY } from '../connection.js';
import { CREDENTIALS } from './credentials.js';
import { planDeletion } from './deletion.js';
import { hasNodes } from './sites/edge.js';
import { type HandleObservation, observeHandle, planHandle } from './handle.js';
import { TOPOLOGY } from './layout/plan.js';
import { NODES_READY } from './node-conditions.js';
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
    ownership: ownershipOf(garageClusterKind, OWNS.cluster, planDeletion),
    observe: async (cluster, context) =>
      (await hasNodes(cluster, context))
        ? observeStorage(cluster, context, clusterDomain)
        : observeHandle(cluster, context),
    plan: (cluster, observed, now) =>
      'nodeObjects' in observed
        ? planStorage(cluster, observed, now)
        : planHandle(cluster, observed, now),
  };
}
