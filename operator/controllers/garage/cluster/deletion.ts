/**
 * Plans the deletion of a GarageCluster or a handle. The loop calls this before it destroys the
 * children, and the plan blocks that while data or keys would be put at risk.
 */
import { namespaceOf } from '../../../../constructs/garage/names.js';
import {
  CLUSTER,
  clusterAnnotations,
  type GarageClusterResource,
  type GarageNodeResource,
  hasTiers,
  isFederated,
  isFollower,
  NODE,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';
import {
  type DeletionContext,
  type DeletionPlan,
  falseCondition,
  isOfKind,
  type Reader,
  trueCondition,
} from '../../../sdk/index.js';
import { DELETION_BLOCKED, isBeingTornDown, RETRY_MS } from '../common.js';
import { keysOf } from '../dependents.js';
import { deleteClaims } from '../node/claims.js';
import { listWithClusterLabel } from '../pods.js';
import { pathOf } from '../references.js';
import { markAgainstPruning } from './pruning.js';
import type { Refusal } from './refusals.js';
import { DRAINING, drainRefusalOf, drainsOnDeletion, isSiteLeaving } from './sites/drain.js';

/**
 * How long a cluster in a terminating namespace waits for its GarageKeys. The wait must end,
 * because Kubernetes deletes the pods and Secrets that revoking a key needs, and does not delete
 * the GarageKeys of other namespaces.
 */
const NAMESPACE_GRACE_MS = 30_000;

const MAX_LISTED = 5;

export async function planDeletion(
  cluster: GarageClusterResource,
  children: readonly KubeObject[],
  context: DeletionContext,
): Promise<DeletionPlan> {
  const reader = await context.cluster(undefined);
  const status = { phase: 'Deleting' };
  const refusal = isBeingTornDown(cluster) ? undefined : refusalToDelete(reader, cluster);
  if (refusal) {
    const { reason, message } = refusal;
    return {
      blockDeletion: true,
      blockOrphaning: true,
      status,
      requeueAfterMs: RETRY_MS,
      // Revoking a key needs running pods. A terminating namespace would refuse every new child.
      reconcile: !namespaceDeletionOf(reader, cluster),
      conditions: [trueCondition(DELETION_BLOCKED, reason, message)],
      events: reason === DRAINING ? [] : [{ type: 'Warning', reason, message }],
    };
  }
  // The claims are deleted before the GarageCluster, because its spec holds their retention policy.
  const claimDeletions = children
    .filter((child): child is GarageNodeResource => isOfKind(child, NODE))
    .flatMap((node) => deleteClaims(reader, cluster, node, 'whenDeleted'));
  const marks = markAgainstPruning(
    cluster,
    listWithClusterLabel(reader, kinds.PersistentVolumeClaim, cluster),
  );
  return {
    status,
    conditions: [falseCondition(DELETION_BLOCKED, 'NotBlocked', 'the nodes are being stopped')],
    actions: claimDeletions.length > 0 ? claimDeletions : marks,
    blockDeletion: claimDeletions.length > 0,
  };
}

/** Returns the time at which the cluster's namespace was deleted, if it was. */
function namespaceDeletionOf(reader: Reader, cluster: GarageClusterResource): string | undefined {
  const isOwn = ({ metadata }: KubeObject) => metadata.name === namespaceOf(cluster);
  return reader.list(kinds.Namespace, isOwn)[0]?.metadata.deletionTimestamp;
}

function refusalToDelete(reader: Reader, cluster: GarageClusterResource): Refusal | undefined {
  const since = namespaceDeletionOf(reader, cluster);
  if (!since)
    return (
      dataProtectionRefusalOf(cluster) ??
      keysRefusalOf(reader, cluster) ??
      drainHoldOf(reader, cluster)
    );
  return Date.now() - Date.parse(since) < NAMESPACE_GRACE_MS
    ? keysRefusalOf(reader, cluster)
    : undefined;
}

/**
 * Refuses the deletion if the spec asks for a protection of the data that stopping the nodes would
 * break.
 */
function dataProtectionRefusalOf(cluster: GarageClusterResource): Refusal | undefined {
  const { spec } = cluster;
  if (!hasTiers(spec)) return undefined;
  if (spec.maintenance?.suspended)
    return { reason: 'Suspended', message: 'maintenance.suspended stops every change' };
  const hasOtherSites = isFederated(spec) || isFollower(spec);
  if (!hasOtherSites || spec.deletionPolicy || drainsOnDeletion(cluster)) return undefined;
  return {
    reason: 'DeletionPolicyRequired',
    message:
      'other sites may depend on the data of these nodes; set deletionPolicy to Drain to move it there, or to Destroy',
  };
}

function drainHoldOf(reader: Reader, cluster: GarageClusterResource): Refusal | undefined {
  if (!hasTiers(cluster.spec) || !drainsOnDeletion(cluster)) return undefined;
  const target = cluster.spec.connectTo?.clusterRef?.name;
  const isLiving = (each: GarageClusterResource) =>
    each.metadata.name === target && !isBeingTornDown(each);
  // The layout has gone with the cluster that an edge gateway belonged to.
  if (target && reader.list(CLUSTER, isLiving).length === 0) return undefined;
  const external = reader.list<GarageNodeResource>(NODE, ({ spec }) => spec.external !== undefined);
  return drainRefusalOf(
    cluster,
    external.map(({ metadata }) => metadata.name),
  );
}

/** A key that outlived its GarageCluster would stay valid, with nothing left to revoke it. */
function keysRefusalOf(reader: Reader, cluster: GarageClusterResource): Refusal | undefined {
  const keys = keysOf(reader, cluster)
    .map((key) => pathOf({ namespace: namespaceOf(key), name: key.metadata.name }))
    .sort();
  if (keys.length === 0) return undefined;
  const more = keys.length > MAX_LISTED ? ` and ${keys.length - MAX_LISTED} more` : '';
  const advice = isSiteLeaving(cluster)
    ? `; a drained site cannot revoke them, so remove ${clusterAnnotations.drain.key} until they are gone`
    : '';
  return {
    reason: 'KeysExist',
    message: `these GarageKeys would stay valid, so delete them first: ${keys.slice(0, MAX_LISTED).join(', ')}${more}${advice}`,
  };
}
