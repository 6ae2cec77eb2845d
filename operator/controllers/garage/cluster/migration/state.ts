/** What the other steps of a cluster's plan must leave alone during a factor migration. */
import type { FactorMigrationStatus } from '../../../../../crds/garage/index.js';

type Migration = FactorMigrationStatus | undefined;

/** Whether no layout may be applied, because the nodes are stopping or have yet to be checked. */
export function holdsLayout({ phase, aborting }: Migration = {}): boolean {
  // Nodes that start with their old layout again can serve without waiting for each other.
  return phase === 'ScalingDown' || phase === 'Verifying' || (phase === 'Purging' && !aborting);
}

/** Whether no node may get requests. */
export function holdsTraffic(migration: Migration): boolean {
  return holdsLayout(migration) || migration?.phase === 'RebuildingLayout';
}

/** Whether the migration stops and starts the pods, so that no rollout may restart one. */
export function holdsPods(migration: Migration): boolean {
  return holdsTraffic(migration) || migration?.phase === 'Purging';
}

/** Whether no node may leave, because any of them may hold data that the new layout knows nothing of. */
export function holdsNodes(migration: Migration): boolean {
  return holdsPods(migration) || migration?.phase === 'Converging';
}
