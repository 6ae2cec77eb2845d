/**
 * Finds the nodes that have too little free space for the metadata snapshots that are taken by
 * default. `plan.ts` stores their names in the status, from which each node's config is rendered.
 */
import { posix } from 'node:path';
import { requestedDurabilityOf } from '../../../../constructs/garage/durability.js';
import { hasWorkload } from '../../../../constructs/garage/garage.js';
import { disksOfNode } from '../../../../constructs/garage/volumes.js';
import type { GarageClusterResource, GarageNodeResource } from '../../../../crds/garage/index.js';
import { quantityToBytes } from '../../../../crds/values/quantity.js';
import { conditionOf, type PlanBuilder } from '../../../sdk/index.js';
import type { Peer } from '../admin/types.js';
import type { NodeObjects } from './members.js';
import type { ClusterReport } from './report.js';

const SNAPSHOTS = 'MetadataSnapshotsEnabled';

/** Garage keeps two snapshots, and writes a third before it deletes the oldest. */
const SNAPSHOTS_AT_ONCE = 3;

function usesDefault(cluster: GarageClusterResource, node: GarageNodeResource): boolean {
  return hasWorkload(node) && !requestedDurabilityOf(cluster, node).metadataAutoSnapshotInterval;
}

/** A node that does not answer keeps the result that the status has for it. */
export function nodesWithoutSnapshotRoom(
  cluster: GarageClusterResource,
  nodeObjects: readonly NodeObjects[],
  report: ClusterReport | undefined,
): string[] {
  const before = new Set(cluster.status?.nodesWithoutSnapshotRoom);
  const lacksRoom = ({ node, config }: NodeObjects): boolean => {
    const { name } = node.metadata;
    const nodeReport = report?.nodeReports.get(name);
    const self = nodeReport?.peers.find(({ id }) => id === nodeReport.id);
    const space = self && spaceOf(cluster, node, self);
    if (!space) return before.has(name);
    // Once snapshots are taken they count as used space, so only the next one has to fit. The gap
    // between the two thresholds also keeps a node near either from being restarted over and over.
    const needed = config.pod?.takesSnapshots && !before.has(name) ? 1 : SNAPSHOTS_AT_ONCE;
    return space.available < needed * space.database;
  };
  return nodeObjects
    .filter((objects) => usesDefault(cluster, objects.node) && lacksRoom(objects))
    .map(({ node }) => node.metadata.name);
}

/**
 * Returns sizes in bytes. Garage does not report the size of its database, so `database` is an
 * upper bound.
 */
function spaceOf(
  cluster: GarageClusterResource,
  node: GarageNodeResource,
  { metadataPartition, dataPartition }: Peer,
): { database: number; available: number } | undefined {
  if (!metadataPartition?.total) return undefined;
  const [metadata, ...data] = disksOfNode(node);
  const used = metadataPartition.total - metadataPartition.available;
  // Volumes that are folders of one file system report the use of all of it, which can be far more
  // than the database.
  const hasSize = !metadata.existingClaim && !metadata.hostPath;
  const mayBeShared = dataPartition?.total === metadataPartition.total && hasSize;
  const database = mayBeShared ? Math.min(used, Number(quantityToBytes(metadata.size))) : used;

  const folder = requestedDurabilityOf(cluster, node).metadataSnapshotsDir ?? metadata.path;
  const holdsFolder = ({ path }: { path: string }) =>
    !posix.relative(path, folder).startsWith('..');
  if (holdsFolder(metadata)) return { database, available: metadataPartition.available };
  // Garage reports only the sum of several data disks, and a folder outside them has no volume.
  const isMeasured = data.length === 1 && data.every(holdsFolder);
  return { database, available: isMeasured ? (dataPartition?.available ?? 0) : 0 };
}

export function reportSnapshots(
  builder: PlanBuilder,
  cluster: GarageClusterResource,
  nodeObjects: readonly NodeObjects[],
): void {
  const lacking = cluster.status?.nodesWithoutSnapshotRoom ?? [];
  if (lacking.length > 0) {
    builder.warn(
      SNAPSHOTS,
      'NotEnoughSpace',
      `no metadata snapshots are taken on ${lacking.join(', ')}, as they could fill the volume; enlarge the metadata volume to four times what it holds, or set storage.metadataSnapshotsDir to a folder on the data volume`,
    );
  } else if (nodeObjects.some(({ node }) => usesDefault(cluster, node))) {
    builder.markTrue(SNAPSHOTS, 'Default', 'nodes without an interval of their own take snapshots');
  } else if (conditionOf(cluster, SNAPSHOTS)) {
    builder.markTrue(
      SNAPSHOTS,
      'AsRequested',
      'metadataAutoSnapshotInterval decides for every node',
    );
  }
}
