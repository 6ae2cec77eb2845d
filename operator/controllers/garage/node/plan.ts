/**
 * The plan of a GarageNode, which covers its StatefulSet and its claims. The GarageCluster's
 * controller writes the node's role, and this plan copies what the cluster's status says about it.
 */
import { GarageNode, hasWorkload } from '../../../../constructs/garage/garage.js';
import { extrasProblem } from '../../../../constructs/garage/pod-fields.js';
import {
  type GarageClusterResource,
  type GarageNodeResource,
  observedNodeFields,
  hostDisksOf,
  VOLUME_MARKER,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { valueAt } from '../../../../crds/schema/path.js';
import {
  type Children,
  diagnose,
  faultOf,
  isOfKind,
  isUpToDate,
  type Plan,
  PlanBuilder,
  POD_REFUSED,
  uses,
} from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import { canBelongTo } from '../cluster/sites/edge.js';
import { changedIdMessage } from '../cluster/layout/blockers.js';
import { NODE_ID_ANNOTATION, recordOf } from '../cluster/members.js';
import type { Refusal } from '../cluster/refusals.js';
import {
  statusOnlyPlan,
  newScope,
  reportRefusedAnnotations,
  reportSuspension,
  type ActionResults,
} from '../common.js';
import { isRunning, type Pod, POD_ADVICE, type StatefulSet } from '../pods.js';
import { type ClaimedDisk, claimRefsOf, planAttributes, planGrowth } from './claims.js';
import { AWAITS_ROLLOUT } from './host-paths.js';
import { reportDeparture } from './departure.js';
import { reportLastSeen } from './last-seen.js';
import { unusedClaimsRefusalOf, volumesRefusalOf } from './mounts.js';
import { planNodeOperations } from './operations.js';

export const WORKLOAD = 'WorkloadReady';
export const JOINED = 'Joined';

export interface Observation {
  readonly children: Children;
  readonly results: ActionResults;
  /** The cluster with its effective spec. */
  readonly cluster?: GarageClusterResource;
  /** The name is absent until the cluster's credentials and config both exist. */
  readonly credentialsSecretName?: string;
  readonly consulToken?: string;
  /** Why a pool's node may not mount its folders. */
  readonly hostPathsRefusal?: Refusal;
  readonly pod?: Pod;
  /** The pod's admin API, while an annotation requests an operation. */
  readonly api?: AdminApi;
  /** Why the StatefulSet cannot make its pod. */
  readonly podRefusal?: string;
  readonly disks: readonly ClaimedDisk[];
  /** The names of the claims that an earlier node of this name had, and that the spec does not use. */
  readonly unusedClaims?: readonly string[];
}

type NodePlanBuilder = PlanBuilder<GarageNodeResource>;

export function plan(node: GarageNodeResource, observed: Observation, now: Date): Plan {
  const { cluster, disks, results, pod } = observed;
  const builder = new PlanBuilder(node, observed.children);
  const suspended = [node, cluster].some((each) => each?.spec.maintenance?.suspended);
  reportRefusedAnnotations(builder);
  reportSuspension(builder, suspended);
  reportMembership(builder, cluster);
  reportDeparture(builder, cluster);
  builder.status.managedPVCs = claimRefsOf(disks);

  const written = planWorkload(builder, observed);
  builder.keep(
    ...builder.children.all.filter(
      (child) => isOfKind(child, kinds.ConfigMap, kinds.Secret) && pod && uses(pod, child),
    ),
  );
  if (written && hasWorkload(node)) {
    planGrowth(builder, disks, results);
    planAttributes(builder, disks, results, now);
  }
  reportLastSeen(builder, now);
  planNodeOperations(builder, { api: observed.api, results, suspended, now });
  return suspended
    ? statusOnlyPlan(builder)
    : builder.build({ gated: !written || !hasWorkload(node) });
}

/** Returns whether the StatefulSet is as it should be, whatever its pod does. */
function planWorkload(builder: NodePlanBuilder, observed: Observation): boolean {
  const node = builder.resource;
  const { cluster, credentialsSecretName, consulToken } = observed;
  const subject = `GarageCluster "${node.spec.clusterRef.name}"`;
  if (!cluster) return builder.markFalse(WORKLOAD, 'ClusterNotFound', `${subject} not found`);
  if (!canBelongTo(cluster, node)) {
    const message = `${subject} has no storage, so it takes only gateways and external nodes`;
    return builder.warn(WORKLOAD, 'ClusterHasNoStorage', message);
  }
  if (node.spec.external) return builder.markTrue(WORKLOAD, 'External', 'the node runs elsewhere');
  if (!hasWorkload(node))
    return builder.markFalse(
      WORKLOAD,
      'NotInPool',
      `no entry of storage.nodeLocalPools in ${subject} has given it folders, so no pod is made`,
    );
  if (!credentialsSecretName)
    return builder.markFalse(
      WORKLOAD,
      'WaitingForCluster',
      `${subject} has yet to write its config and credentials`,
    );

  const live = builder.live<StatefulSet>(kinds.StatefulSet);
  const refusal =
    observed.hostPathsRefusal ??
    (live ? volumesRefusalOf(node, live) : unusedClaimsRefusalOf(observed.unusedClaims));
  if (refusal?.reason === AWAITS_ROLLOUT)
    return builder.markFalse(WORKLOAD, refusal.reason, refusal.message);
  if (refusal) return builder.warn(WORKLOAD, refusal.reason, refusal.message);
  const problem = extrasProblem({ cluster, node });
  if (problem)
    return builder.warn(WORKLOAD, 'InvalidPodExtras', `${problem}, so no template is written`);
  // Only the upstream operator sets this policy.
  const inherited = live?.spec.podManagementPolicy === 'Parallel';
  const props = { cluster, node, credentialsSecretName, consulToken, inherited };
  if (!builder.write(new GarageNode(newScope(), 'Node', props))) {
    return builder.markFalse(WORKLOAD, 'Updating', 'the StatefulSet is being written');
  }
  reportPod(builder, observed, live);
  return true;
}

function reportPod(
  builder: NodePlanBuilder,
  { pod, podRefusal }: Observation,
  set: StatefulSet | undefined,
): boolean {
  if (set?.spec.replicas === 0)
    return builder.markFalse(WORKLOAD, 'Stopped', 'its GarageCluster has stopped its pod');
  if (pod && isRunning(pod))
    return builder.markTrue(WORKLOAD, 'Running', `pod ${pod.metadata.name} is running`);
  if (pod && isUpToDate(pod, set)) builder.noteFault(WORKLOAD, faultOf([pod], POD_ADVICE));
  if (!pod && podRefusal) builder.noteFault(WORKLOAD, POD_REFUSED);
  const cause = (pod ? diagnose([pod], POD_ADVICE) : podRefusal) ?? whyNotStarted(builder.resource);
  return builder.markFalse(WORKLOAD, 'PodNotRunning', cause);
}

/** The kubelet reports a missing marker only in an event, while the pod looks as if it were starting. */
function whyNotStarted({ spec }: GarageNodeResource): string {
  const markers = (spec.hostPaths ? hostDisksOf(spec.hostPaths) : [])
    .filter(({ hostPathType }) => hostPathType === 'Directory')
    .map(({ hostPath }) => `${hostPath}/${VOLUME_MARKER}`);
  const need = `, and cannot unless Node ${spec.kubernetesNodeName ?? ''} has ${markers.join(' and ')}`;
  return `its pod has yet to start${markers.length > 0 ? need : ''}`;
}

function reportMembership(
  builder: NodePlanBuilder,
  cluster: GarageClusterResource | undefined,
): boolean {
  const member = recordOf(cluster, builder.resource);
  builder.status.phase = 'Pending';
  if (!member)
    return builder.markFalse(JOINED, 'WaitingForCluster', 'its GarageCluster has yet to see it');
  const { name, strangerId: unexpectedId, nodeId = '', inLayout, connected, drained } = member;
  const observed = Object.keys(observedNodeFields).map((field) => [
    field,
    valueAt(member, [field]),
  ]);
  Object.assign(builder.status, Object.fromEntries(observed), {
    layoutVersion: cluster?.status?.layoutVersion,
  });
  if (inLayout) builder.annotations[NODE_ID_ANNOTATION] = nodeId;
  if (inLayout === true || unexpectedId) builder.status.phase = 'Degraded';

  if (unexpectedId)
    return builder.warn(JOINED, 'NodeIdChanged', changedIdMessage(name, nodeId, unexpectedId));
  if (drained) return builder.markFalse(JOINED, 'Drained', 'it has left the layout');
  if (!connected)
    return builder.markFalse(JOINED, 'NotConnected', 'the other nodes do not reach it');
  if (!inLayout)
    return builder.markFalse(
      JOINED,
      'NoRole',
      cluster?.status?.layoutDiagnosis ?? 'it has no role yet',
    );
  builder.status.phase = 'Ready';
  return builder.markTrue(JOINED, 'InLayout', 'it is connected and has its role');
}
