/**
 * Decides when a redundancy proof starts, and when a finished one no longer holds. A proof loads the
 * disks, so only a request or `onTopologyChange` starts one, while any doubt voids one.
 */
import { digest } from '../../../../../constructs/config/hash.js';
import {
  clusterAnnotations,
  type GarageClusterResource,
  isFollower,
  type RedundancyStatus,
} from '../../../../../crds/garage/index.js';
import { timestamp } from '../../../../sdk/index.js';
import type { Layout } from '../../admin/types.js';
import { displayNamesOf, type LayoutContext, type NodeObjects } from '../members.js';
import { isUp } from '../report.js';
import { restartedSince } from '../verification/processes.js';
import { missingBlocksOf } from '../work.js';
import type { Scope } from './scope.js';

export type Verification = NonNullable<RedundancyStatus['verification']>;

export function isRunning({ phase = 'Idle' }: Verification = {}): boolean {
  return !['Idle', 'Partial', 'Verified'].includes(phase);
}

/** The first half stands for the storage nodes, and the second for their zones and capacities. */
function topologyHashOf({ roles }: Layout): string {
  const storage = roles.filter(({ capacity }) => capacity !== null);
  const hashOf = (lines: string[]) => digest(lines.sort()).slice(0, 16);
  return [
    hashOf(storage.map(({ id }) => id)),
    hashOf(storage.map(({ id, zone, capacity }) => `${id} ${zone} ${String(capacity)}`)),
  ].join('/');
}

function startsOnTopologyChange({ spec }: GarageClusterResource): boolean {
  return (
    spec.layoutManagement?.redundancyVerification?.onTopologyChange === true && !isFollower(spec)
  );
}

/** Returns the verification with a new baseline, and as `Pending` if a new proof begins. */
export function withTriggers(
  { cluster, overview, now }: LayoutContext,
  stored: Verification = { phase: 'Idle' },
): Verification {
  const requestToken = clusterAnnotations.verifyRedundancy.valueIn(cluster) ?? stored.requestToken;
  const topologyHash = topologyHashOf(overview.layout);
  const baseline = { requestToken, topologyHash, layoutVersion: overview.layout.version };
  const start = (trigger: string): Verification => ({
    ...baseline,
    phase: 'Pending',
    trigger,
    startedAt: timestamp(now),
    verifiedAt: stored.verifiedAt,
  });
  if (requestToken !== stored.requestToken) return start('Requested');

  // A hash without the separator is the upstream operator's, and cannot be compared.
  const [nodesHash = '', rolesHash] = stored.topologyHash?.split('/') ?? [];
  if (!rolesHash || stored.topologyHash === topologyHash) return { ...stored, ...baseline };
  if (startsOnTopologyChange(cluster))
    return start(topologyHash.startsWith(nodesHash) ? 'LayoutChanged' : 'NodeChanged');
  // A request that waits for a drain must outlast the drain's own change of the layout.
  if (stored.phase === 'Pending' || stored.phase === 'Idle') return { ...stored, ...baseline };
  return voided({ ...stored, ...baseline }, 'the storage nodes, zones or capacities have changed');
}

export function voided(verification: Verification, voidedBecause: string): Verification {
  const { evidence, currentNodeId, completedNodeIds, ...kept } = verification;
  return { ...kept, phase: 'Idle', voidedBecause };
}

/** Returns what Kubernetes alone shows against a finished proof. */
export function restartSince(
  { evidence }: Verification,
  nodes: readonly NodeObjects[],
): string | undefined {
  if (!evidence?.processes) return 'another operator made it';
  const restarted = restartedSince(evidence.processes, nodes);
  return restarted.length > 0 ? `${restarted.join(', ')} has stopped or restarted` : undefined;
}

/** Returns what Garage shows against a finished proof. */
export function outageOf(
  { members, overview, work }: LayoutContext,
  { localIds }: Scope,
): string | undefined {
  const down = localIds.filter((id) => !isUp(overview, id));
  if (down.length > 0) return `${displayNamesOf(members, down)} went down`;
  const lacking = localIds.filter((id) => missingBlocksOf(work?.nodes.get(id)) > 0);
  return lacking.length > 0 ? `${displayNamesOf(members, lacking)} lost blocks` : undefined;
}
