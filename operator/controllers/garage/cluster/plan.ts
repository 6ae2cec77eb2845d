/**
 * The plan of a GarageCluster with storage. It first plans the Kubernetes children, which need
 * nothing from Garage. Once the nodes have been queried, it also plans the layout, the restarts and
 * the removal of nodes.
 */
import { isPoolNode } from '../../../../constructs/garage/pool-nodes.js';
import {
  activeMigrationOf,
  factorOf,
  type GarageClusterResource,
  type GarageNodeResource,
  NODE,
} from '../../../../crds/garage/index.js';
import { conditionOf, isOfKind, type Plan, PlanBuilder } from '../../../sdk/index.js';
import {
  failureOf,
  statusOnlyPlan,
  reportRefusedAnnotations,
  reportSuspension,
} from '../common.js';
import { ADMIN_API_READY } from '../connection.js';
import { tokenExemptionOf } from '../handle-token.js';
import { type Membership, planChildren } from './children.js';
import { planCredentials, reportAdminToken } from './credentials.js';
import { cycleStatusOf, planCycles } from './cycle/plan.js';
import { departureOf, isStorageNodeLeaving } from './departure.js';
import { reportDiscovery } from './discovery.js';
import { planDrain } from './drain.js';
import { standInApiOf } from './sites/edge.js';
import { recordFactor, withEffectiveSpec } from './effective-spec.js';
import { ipFamilyOf } from './ip-family.js';
import { planLayout, TOPOLOGY } from './layout/plan.js';
import { type LayoutContext, type Member, memberOf, recordOf } from './members.js';
import { planMigration } from './migration/plan.js';
import { holdsLayout, holdsPods } from './migration/state.js';
import { recreateUndrainedNodes } from './missing-nodes.js';
import {
  notePodFault,
  reportGateways,
  reportNodes,
  reportPodExtras,
  reportVolumeAttributes,
} from './node-conditions.js';
import type { Observation } from './observe.js';
import { planClusterOperations, targetOfMembers } from './operations.js';
import { planOutOfService } from './pools/out-of-service.js';
import { planPlacement, storageZonesOf } from './placement.js';
import { markAgainstPruning } from './pruning.js';
import { planPublicEndpoint, recordedAddressesOf } from './sites/public-endpoint.js';
import { planRedundancy, voidAfterRestart } from './redundancy/plan.js';
import { type Refusal, SCALE_DOWN_BLOCKED } from './refusals.js';
import type { ClusterReport } from './report.js';
import { reportRestarts } from './restart-status.js';
import { desiredLayoutOf } from './layout/roles.js';
import { rolloutStateOf, planRollout } from './rollout.js';
import { updateServingLabels } from './serving-label.js';
import { planConnections } from './sites/plan.js';
import { nodesWithoutSnapshotRoom, reportSnapshots } from './snapshots.js';
import { addressesOf, countsOf, memberStatusOf, reportOverview } from './status.js';
import { planTakeover } from './takeover/plan.js';
import { tuneWorkers } from './workers.js';

type ClusterPlanBuilder = PlanBuilder<GarageClusterResource>;

export function planStorage(
  resource: GarageClusterResource,
  observed: Observation,
  now: Date,
): Plan {
  const builder = new PlanBuilder(resource, observed.children);
  if (!planTakeover(builder, observed)) return statusOnlyPlan(builder);
  // The nodes' configs depend on these status fields, so they are set before a rollout is planned.
  const configInputs = {
    ipFamily: ipFamilyOf(resource, observed),
    storageZones: storageZonesOf(resource, observed.nodeObjects, observed.report),
    publicAddresses: recordedAddressesOf(resource, observed),
    nodesWithoutSnapshotRoom: nodesWithoutSnapshotRoom(
      resource,
      observed.nodeObjects,
      observed.report,
    ),
  };
  Object.assign(builder.status, configInputs);
  const cluster = withEffectiveSpec({
    ...resource,
    status: { observedGeneration: -1, ...resource.status, ...configInputs },
  });
  const suspended = resource.spec.maintenance?.suspended === true;
  reportRefusedAnnotations(builder);
  reportSuspension(builder, suspended);
  reportVolumeAttributes(builder, observed.nodeObjects);
  reportPodExtras(builder, observed.nodeObjects);
  reportAdminToken(builder, observed);
  reportSnapshots(builder, cluster, observed.nodeObjects);
  voidAfterRestart(builder, observed.nodeObjects);

  const credentials = planCredentials(builder, observed);
  const membership = planChildren(builder, cluster, observed);
  planPublicEndpoint(builder, cluster, observed);
  if (resource.spec.connectTo) builder.status.tokenExemption = tokenExemptionOf(resource);
  planPlacement(builder, cluster, observed.nodeObjects);
  const userNodes = observed.nodeObjects
    .map(({ node }) => node)
    .filter(({ metadata }) => !builder.live(NODE, metadata.name));
  builder.actions.push(...markAgainstPruning(cluster, observed.claims, userNodes));
  const ownStorageNodes = observed.children.all.filter(
    (child) => isOfKind(child, NODE) && isScaled(child as GarageNodeResource),
  );
  Object.assign(builder.status, addressesOf(cluster, observed.clusterDomain), {
    scaleReplicas: ownStorageNodes.length,
  });

  const context =
    observed.report &&
    planFromReport(
      builder,
      cluster,
      { ...observed, report: observed.report, now },
      membership,
      credentials,
    );
  planClusterOperations(builder, targetOfMembers(context), { results: observed.results, now });
  if (!observed.report && resource.status?.observedGeneration !== resource.metadata.generation) {
    builder.markFalse(TOPOLOGY, 'Surveying', 'the nodes are being asked');
  }
  return suspended
    ? statusOnlyPlan(builder)
    : { ...builder.build({ gated: false }), release: membership.release };
}

/** Whether `storage.replicas` counts this child. */
function isScaled(node: GarageNodeResource): boolean {
  return !node.spec.gateway && !isPoolNode(node);
}

/** Plans the steps that depend on the nodes' report. */
function planFromReport(
  builder: ClusterPlanBuilder,
  cluster: GarageClusterResource,
  observed: Observation & { readonly report: ClusterReport; readonly now: Date },
  membership: Membership,
  credentials: string | undefined,
): LayoutContext | undefined {
  const { report, results, work, now } = observed;
  const { overview } = report;
  const members = observed.nodeObjects.map((objects) =>
    memberOf(cluster, objects, report, membership.wanted),
  );
  const api =
    members.find(({ name }) => name === overview?.via)?.api ??
    standInApiOf(cluster, members, observed.sites ?? []);
  const { sites, connections } = planConnections(builder, cluster, members, observed);
  const context = overview &&
    api && { builder, cluster, members, overview, api, results, work, now, sites };
  if (context) recreateUndrainedNodes(context, membership.wanted);

  const missing = [...membership.wanted].filter(
    (name) => !members.some((member) => member.name === name),
  );
  reportNodes(builder, members, report, {
    missing,
    cause: observed.zoneError ?? failureOf(connections, results),
  });
  reportDiscovery(builder, cluster, members);
  planOutOfService(builder, cluster, members, overview);
  const migration = activeMigrationOf(cluster);
  const layoutContext = holdsLayout(migration) ? undefined : context;
  const drained = layoutContext
    ? planFromOverview(layoutContext, membership.refusal)
    : reportNoAnswer(builder, report, membership.refusal);
  const cycles = layoutContext && planCycles(layoutContext, observed.claims);
  planRedundancy(builder, layoutContext);
  reportRestarts(builder, members, overview, observed.claims);
  if (credentials) {
    const rollout = rolloutStateOf(cluster, members, credentials);
    if (!holdsPods(migration)) planRollout(builder, rollout, context);
    notePodFault(builder, members, rollout.pending);
    planMigration({ builder, cluster, members, rollout, context, now });
  }

  Object.assign(builder.status, countsOf(members, overview), {
    members: members.map((member) => {
      const isDrained = member.drained || drained.includes(member);
      return {
        ...memberStatusOf(member, overview),
        ...(cycles ? cycles.get(member.name) : cycleStatusOf(recordOf(cluster, member.node))),
        drained: isDrained || undefined,
        departure: departureOf(cluster, { ...member, drained: isDrained }, context !== undefined),
      };
    }),
  });
  return layoutContext;
}

/** Plans the steps that need an overview of the cluster. Returns the nodes that are drained. */
function planFromOverview(context: LayoutContext, surplusRefusal: Refusal | undefined): Member[] {
  const { builder, cluster, overview, members } = context;
  builder.markTrue(ADMIN_API_READY, 'Answering', 'the admin API answers');
  reportOverview(builder, overview, members);
  if (overview.layout.version > 0) recordFactor(builder, factorOf(cluster.spec));

  const desired = desiredLayoutOf(context);
  const refusal = reportScaleDown(builder, surplusRefusal ?? desired.refusal);
  reportGateways(context, desired.tombstones);
  const losingRoles = planLayout(context, desired, refusal);
  builder.status.storageNodeLeaving = isStorageNodeLeaving(context, losingRoles) || undefined;
  // A node must be taken out of the Services before it loses its role.
  builder.actions.unshift(...updateServingLabels(context, losingRoles));
  tuneWorkers(context);
  return planDrain(context, refusal);
}

function reportNoAnswer(
  builder: ClusterPlanBuilder,
  { errors }: ClusterReport,
  surplusRefusal: Refusal | undefined,
): Member[] {
  const [cause = 'no pod is running'] = errors.values();
  builder.status.health = undefined;
  builder.markFalse(ADMIN_API_READY, 'NoAnswer', cause);
  builder.markFalse(TOPOLOGY, 'WaitingForNodes', 'no node answers');
  reportScaleDown(builder, surplusRefusal);
  return [];
}

function reportScaleDown(
  builder: ClusterPlanBuilder,
  cause: Refusal | undefined,
): Refusal | undefined {
  if (!cause) {
    if (conditionOf(builder.resource, SCALE_DOWN_BLOCKED))
      builder.markFalse(SCALE_DOWN_BLOCKED, 'NotBlocked', 'no removal is held back');
    return undefined;
  }
  const refusal = { reason: cause.reason, message: `no node is removed: ${cause.message}` };
  if (builder.changesCondition(SCALE_DOWN_BLOCKED, refusal.reason, refusal.message))
    builder.recordEvent('Warning', SCALE_DOWN_BLOCKED, refusal.message);
  builder.markTrue(SCALE_DOWN_BLOCKED, refusal.reason, refusal.message);
  return refusal;
}
