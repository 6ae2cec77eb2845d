/**
 * Decides whether the consistency mode lets a storage node leave. In any mode but `consistent`,
 * Garage forgets the previous layout as soon as there is a new one, so nothing shows when the
 * leaving node's data has been moved. One node in such a mode is enough for that, because the other
 * nodes adopt its shortened layout history.
 */
import type { GarageClusterResource } from '../../../../../crds/garage/index.js';
import { consistencyModeOf, CONSISTENT } from '../effective-spec.js';
import { displayNameOf, type Member, type LayoutContext, type NodeObjects } from '../members.js';
import type { Refusal } from '../refusals.js';
import { isUp } from '../report.js';

/**
 * Whether a node runs in another mode than `consistent`, or would after a restart.
 * @param isConnected Whether Garage sees the node as up. A pod on a dead host stays terminating
 * forever, so a terminating pod counts only while its node is connected.
 */
export function runsInOtherMode({ pod, config }: NodeObjects, isConnected = false): boolean {
  const hasEnded = pod?.metadata.deletionTimestamp !== undefined && !isConnected;
  return [hasEnded ? undefined : config.pod, config.template].some(
    (each) => each && each.consistencyMode !== CONSISTENT,
  );
}

/** @param inOtherMode The nodes for which {@link runsInOtherMode} holds. */
export function modeRefusalOf(
  cluster: GarageClusterResource,
  inOtherMode: readonly NodeObjects[],
): Refusal | undefined {
  const mode = consistencyModeOf(cluster);
  if (mode !== CONSISTENT) {
    return {
      reason: 'UnsafeConsistencyMode',
      message: `replication.consistencyMode is ${mode}, in which Garage does not wait for data to move; set it to ${CONSISTENT} until the node has left`,
    };
  }
  if (inOtherMode.length === 0) return undefined;
  const names = inOtherMode.map(({ node }) => node.metadata.name).join(', ');
  return {
    reason: 'WaitingForConsistentMode',
    message: `${names} must first restart with consistencyMode ${CONSISTENT}`,
  };
}

export function membersInOtherMode({ members, overview }: LayoutContext): Member[] {
  return members.filter((member) => runsInOtherMode(member, isUp(overview, member.id)));
}

/** Returns the reason why no storage node may lose its role or stop, if there is one. */
export function consistencyRefusalOf(context: LayoutContext): Refusal | undefined {
  return (
    modeRefusalOf(context.cluster, membersInOtherMode(context)) ?? unverifiedPeersRefusalOf(context)
  );
}

/** The admin API does not report a node's mode, so it is known only for the operator's own pods. */
function unverifiedPeersRefusalOf({
  cluster,
  members,
  overview,
}: LayoutContext): Refusal | undefined {
  const policy = cluster.spec.layoutManagement?.drain?.unverifiedPeersPolicy;
  if (policy === 'AssumeConsistent') return undefined;
  const own = new Set(
    members.flatMap(({ node, id, report }) => (node.spec.external ? [] : [id, report?.id])),
  );
  const others = overview.peers.filter((peer) => peer.isUp && !own.has(peer.id));
  if (others.length === 0) return undefined;
  const names = others.map(({ id }) => displayNameOf(members, id)).join(', ');
  return {
    reason: 'UnverifiedPeers',
    message: `the operator cannot see the consistency mode of ${names}; if it is ${CONSISTENT}, set layoutManagement.drain.unverifiedPeersPolicy to AssumeConsistent`,
  };
}
