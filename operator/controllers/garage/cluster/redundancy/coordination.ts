/**
 * Makes the sites of a federation take turns with their block scans, which load every site's disks.
 * The sites share no Kubernetes API, so each watches the repair workers of the others' nodes.
 */
import { digest } from '../../../../../constructs/config/hash.js';
import { isFollower, type RedundancyStatus } from '../../../../../crds/garage/index.js';
import { timestamp } from '../../../../sdk/index.js';
import type { LayoutContext } from '../members.js';
import { pausesOf } from '../verification/settings.js';
import type { Scope } from './scope.js';
import type { Verification } from './triggers.js';

export type Coordination = NonNullable<RedundancyStatus['coordination']>;

export function coordinationOf(
  { cluster, work, now }: LayoutContext,
  { remoteIds }: Scope,
  stored: Coordination = {},
): Coordination {
  const known = stored.remoteRepairWorkerIds ?? {};
  const repairs = remoteIds.flatMap((nodeId) => {
    const node = work?.nodes.get(nodeId);
    // A node that does not answer keeps the id that it was last seen with.
    const { id = node ? 0 : known[nodeId], state = 'done' } = node?.lastRepair ?? {};
    if (id === undefined) return [];
    return { nodeId, id, isRecent: state !== 'done' || id > (known[nodeId] ?? id) };
  });
  const remoteRepairWorkerIds = Object.fromEntries(repairs.map(({ nodeId, id }) => [nodeId, id]));
  const repairingId = repairs.find(({ isRecent }) => isRecent)?.nodeId;
  // A scan can run for hours, and each write of the status starts a pass of every bucket and key.
  const ageMs = now.getTime() - Date.parse(stored.lastRemoteRepairAt ?? '');
  if (!repairingId || ageMs < pausesOf(cluster).remoteHoldDownMs / 10)
    return { ...stored, remoteRepairWorkerIds };
  return {
    remoteRepairWorkerIds,
    lastRemoteRepairAt: timestamp(now),
    lastRemoteRepairNodeId: repairingId,
  };
}

/**
 * Returns the time before which this site starts no block scan, if that is in the future. A writer
 * waits only before its first scan. A follower waits before each, and for longer, so that it gives
 * way if two sites are asked at the same moment.
 */
export function heldUntilOf(
  { cluster, now }: LayoutContext,
  { lastRemoteRepairAt }: Coordination,
  { startedAt, completedNodeIds = [] }: Verification,
): Date | undefined {
  const follows = isFollower(cluster.spec);
  if (completedNodeIds.length > 0 && !follows) return undefined;
  const { remoteHoldDownMs } = pausesOf(cluster);
  // The extra wait differs between followers, so that they do not all go on together.
  const share = 0.5 + parseInt(digest(cluster.metadata.uid ?? '').slice(0, 2), 16) / 512;
  const afterRemoteScan = lastRemoteRepairAt
    ? Date.parse(lastRemoteRepairAt) + remoteHoldDownMs
    : 0;
  const until = follows
    ? Math.max(afterRemoteScan, startedAt ? Date.parse(startedAt) : 0) + share * remoteHoldDownMs
    : afterRemoteScan;
  return until > now.getTime() ? new Date(until) : undefined;
}
