/**
 * Decides when all nodes of a GarageCluster leave the layout, and how long its deletion waits for
 * them. Each of them is then drained like a node that leaves alone.
 */
import {
  clusterAnnotations,
  type GarageClusterResource,
  isEdgeGateway,
} from '../../../../../crds/garage/index.js';
import { conditionOf } from '../../../../sdk/index.js';
import { DELETION_BLOCKED } from '../../common.js';
import type { Refusal } from '../refusals.js';

export const DRAINING = 'Draining';

/** An edge gateway gives up its roles by default, because nobody else would remove them. */
export function drainsOnDeletion(cluster: GarageClusterResource): boolean {
  const { spec } = cluster;
  if (spec.deletionPolicy) return spec.deletionPolicy === 'Drain';
  return isEdgeGateway(spec) || clusterAnnotations.drain.valueIn(cluster) === true;
}

/**
 * The annotation starts the drain ahead of a deletion. A deletion starts it only once nothing else
 * holds that back, because a key can be revoked only through a node that has a role.
 */
export function isSiteLeaving(cluster: GarageClusterResource): boolean {
  if (!drainsOnDeletion(cluster)) return false;
  if (clusterAnnotations.drain.valueIn(cluster)) return true;
  return conditionOf(cluster, DELETION_BLOCKED)?.reason === DRAINING;
}

/** @param externalNames The GarageNodes that run elsewhere, and so keep their roles. */
export function drainRefusalOf(
  cluster: GarageClusterResource,
  externalNames: readonly string[],
): Refusal | undefined {
  const { spec, status } = cluster;
  const pending = status?.members?.filter(
    ({ name, drained }) => !drained && !externalNames.includes(name),
  );
  const tombstones = status?.pendingGatewayTombstones ?? [];
  const isDone = pending?.length === 0 && (tombstones.length === 0 || spec.storage !== undefined);
  if (isDone || neverHadRoles(cluster)) return undefined;
  const cause = ['StorageDrainReady', 'StorageTopologyReady']
    .map((type) => conditionOf(cluster, type))
    .find((condition) => condition?.status === 'False')?.message;
  return {
    reason: DRAINING,
    message: `the nodes keep running until they have left the layout${cause ? `: ${cause}` : ''}; deletionPolicy: Destroy stops them without that`,
  };
}

/**
 * The factor is recorded with the first layout. A cluster that was made again on old claims lacks
 * that record too, so a storage node must also have answered without a role.
 */
function neverHadRoles({ spec, status }: GarageClusterResource): boolean {
  if (status?.replicationFactor) return false;
  if (!spec.storage) return true;
  const members = status?.members ?? [];
  return members.length > 0 && members.every((each) => each.observedPodUid && !each.inLayout);
}
