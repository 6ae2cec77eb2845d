/**
 * The reasons for which a change to a cluster is held back. They are shared by the check before a
 * GarageNode is deleted and the check before its role is removed.
 */

/** Why something is not done yet, in the words of the condition that reports it. */
export interface Refusal {
  readonly reason: string;
  readonly message: string;
}

export const SCALE_DOWN_BLOCKED = 'StorageScaleDownBlocked';

export const FOLLOWER_REMOVAL: Refusal = {
  reason: 'FollowerSite',
  message: 'layoutManagement.siteRole is Follower, so the writing site must remove the role first',
};

export function belowFactor(count: number, factor: number): Refusal {
  return {
    reason: 'BelowReplicationFactor',
    message: `that makes ${count} storage nodes, and the replication factor is ${factor}`,
  };
}
