import { configNameOf } from '../../../../constructs/garage/config.js';
import {
  CONSUL_KEYS,
  consulFilesOf,
  needsConsulToken,
} from '../../../../constructs/garage/discovery.js';
import { type NodeProps, podNameOf } from '../../../../constructs/garage/names.js';
import {
  CLUSTER,
  garageClusterKind,
  type GarageClusterResource,
  garageNodeKind,
  type GarageNodeResource,
  OWNS,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';
import {
  type Controller,
  type DataObject,
  type DeletionContext,
  type DeletionPlan,
  isOfKind,
  podRefusalPoll,
  type Reader,
  type ReconcileContext,
} from '../../../sdk/index.js';
import { canBelongTo } from '../cluster/sites/edge.js';
import { withEffectiveSpec } from '../cluster/effective-spec.js';
import { recordOf } from '../cluster/members.js';
import { isBeingTornDown, ownershipOf } from '../common.js';
import type { Pod } from '../pods.js';
import { claimedDisksOf, deleteClaims, unusedClaimsOf } from './claims.js';
import { drainCauseOf, DRAINED, notDrained } from './departure.js';
import { hostPathsRefusalOf } from './host-paths.js';
import { apiForOperations } from './operations.js';
import { JOINED, type Observation, plan, WORKLOAD } from './plan.js';

const DELETING = { phase: 'Deleting' };

export const nodeController: Controller<GarageNodeResource, Observation> = {
  kind: garageNodeKind,
  component: 'garagenode-controller',
  readiness: [WORKLOAD, JOINED],
  ownership: ownershipOf(garageNodeKind, OWNS.node, planDeletion),
  observe,
  plan,
};

async function observe(node: GarageNodeResource, context: ReconcileContext): Promise<Observation> {
  const reader = await context.cluster(undefined);
  const { children, results } = context;
  const stored = await reader.get<GarageClusterResource>(CLUSTER, node.spec.clusterRef.name);
  const admitted = stored && garageClusterKind.admit(stored, { operation: 'reconcile' }).resource;
  const cluster = admitted && withEffectiveSpec(admitted);
  const pod = await reader.get<Pod>(kinds.Pod, podNameOf(node.metadata.name));
  const workload = children.all.find((child) => isOfKind(child, kinds.StatefulSet));
  return {
    children,
    results,
    pod,
    api: await apiForOperations(reader, node, pod),
    cluster: cluster ?? stored,
    ...(cluster && (await readCredentials(reader, { cluster, node }))),
    hostPathsRefusal: hostPathsRefusalOf(reader, node),
    podRefusal:
      workload && !pod ? context.poll(podRefusalPoll(reader.client, workload)) : undefined,
    disks: claimedDisksOf(reader, node),
    unusedClaims: unusedClaimsOf(reader, node),
  };
}

/** Returns nothing until the cluster has written its config, and credentials with all that it needs. */
async function readCredentials(
  reader: Reader,
  props: NodeProps,
): Promise<Pick<Observation, 'credentialsSecretName' | 'consulToken'>> {
  const { cluster } = props;
  const name = cluster.status?.credentialsSecretName;
  const secret = name ? await reader.get<DataObject>(kinds.Secret, name) : undefined;
  if (!secret || !(await reader.get(kinds.ConfigMap, configNameOf({ cluster })))) return {};
  const keys = [...consulFilesOf(props), ...(needsConsulToken(props) ? [CONSUL_KEYS.token] : [])];
  if (!keys.every((key) => secret.data?.[key] !== undefined)) return {};
  const token = secret.data?.[CONSUL_KEYS.token];
  return { credentialsSecretName: name, consulToken: token && atob(token) };
}

/** The pod keeps running until the cluster has moved the node's data away. */
async function planDeletion(
  node: GarageNodeResource,
  children: readonly KubeObject[],
  context: DeletionContext,
): Promise<DeletionPlan> {
  const reader = await context.cluster(undefined);
  const cluster = await reader.get<GarageClusterResource>(CLUSTER, node.spec.clusterRef.name);
  if (!cluster || isBeingTornDown(cluster)) return {};

  if (
    !canBelongTo(cluster, node) ||
    (node.spec.backing === 'NodeLocalPool' && !node.spec.hostPaths)
  ) {
    // Such a node never gets a StatefulSet. If it has one, it was edited while webhooks were off.
    if (!children.some((child) => isOfKind(child, kinds.StatefulSet))) return {};
    const edit = cluster.spec.storage
      ? 'spec.backing is NodeLocalPool'
      : 'its cluster has no storage';
    return keepRunning(`it cannot be drained while ${edit}; undo that change`);
  }
  if ([node, cluster].some(({ spec }) => spec.maintenance?.suspended))
    return keepRunning('maintenance.suspended is set');
  const departure = recordOf(cluster, node)?.departure;
  if (!departure) return keepRunning(drainCauseOf(cluster));
  if (departure === 'Undrained') return {};
  const actions = deleteClaims(reader, cluster, node, 'whenScaled');
  return {
    actions,
    blockDeletion: actions.length > 0,
    status: DELETING,
    conditions: [DRAINED],
  };
}

/** The StatefulSet is still kept up to date, since the drain may wait for a new consistency mode. */
function keepRunning(cause: string): DeletionPlan {
  return {
    blockDeletion: true,
    blockOrphaning: true,
    reconcile: true,
    status: DELETING,
    conditions: [notDrained(cause)],
  };
}
