/**
 * Decides when a deleted GarageNode may stop. `plan.ts` records that in `status.members`, and the
 * node controller keeps the pod running until then.
 */
import {
  activeMigrationOf,
  type GarageClusterResource,
  type MemberStatus,
} from '../../../../crds/garage/index.js';
import { type LayoutContext, type Member, NODE_ID_ANNOTATION, recordOf } from './members.js';
import { holdsNodes } from './migration/state.js';
import { isDraining, storageIdsOf } from './report.js';

/** @param hasOverview Whether the roles are known, which they are not while no node answers. */
export function departureOf(
  cluster: GarageClusterResource,
  member: Member,
  hasOverview: boolean,
): MemberStatus['departure'] {
  const { node, frozen, drained } = member;
  // A departure is final once it is in the status, because the node controller may have acted on it.
  const recorded = recordOf(cluster, node)?.departure;
  if (recorded) return recorded;
  if (!node.metadata.deletionTimestamp || frozen || holdsNodes(activeMigrationOf(cluster)))
    return undefined;
  if (drained) return 'Drained';
  return needsDrain(cluster, member, hasOverview) ? undefined : 'Undrained';
}

/** A node needs no drain if the cluster creates it again at once, or if it never had a role. */
function needsDrain(cluster: GarageClusterResource, member: Member, hasOverview: boolean): boolean {
  const { node, leaving, role, lostId, pod } = member;
  // A GarageNode that was just created on old claims can lose its role before it is annotated, so
  // during a removal the lack of the annotation proves nothing.
  const mayHaveLostRole = !node.spec.gateway && cluster.status?.storageNodeLeaving === true;
  const isAnnotated = Boolean(node.metadata.annotations?.[NODE_ID_ANNOTATION]);
  const neverJoined = !isAnnotated && !role && !lostId && !mayHaveLostRole;
  return leaving && !(neverJoined && (hasOverview || !pod?.status?.podIP));
}

/** Whether this pass removes a storage role, or the data of an earlier removal is still moving. */
export function isStorageNodeLeaving(
  context: LayoutContext,
  losingRoles: ReadonlySet<string>,
): boolean {
  const { cluster, members, overview } = context;
  if (storageIdsOf(overview.layout).some((id) => losingRoles.has(id))) return true;
  const isHandingOver = members.some(
    ({ node, leaving, drained, role }) => leaving && !drained && !role && !node.spec.gateway,
  );
  return cluster.status?.storageNodeLeaving === true && (isDraining(overview) || isHandingOver);
}
