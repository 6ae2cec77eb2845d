import { activeMigrationOf, type GarageClusterResource } from '../../../../../crds/garage/index.js';
import { isRunning } from '../redundancy/triggers.js';

/** Whether the status shows a verification that waits for the nodes' workers. */
export function isVerifying(cluster: GarageClusterResource): boolean {
  const { storageDrain, redundancy, members = [] } = cluster.status ?? {};
  return (
    (storageDrain?.evidence !== undefined && !storageDrain.completedAt) ||
    activeMigrationOf(cluster)?.evidence !== undefined ||
    members.some(({ cycleEvidence }) => cycleEvidence) ||
    (isRunning(redundancy?.verification) && redundancy?.verification?.evidence !== undefined)
  );
}
