/**
 * Deletes the objects that use a lost block. A block is named by its content, so an object that is
 * uploaded again has the same blocks, and a second purge would delete it too. The status therefore
 * lists the blocks that have been purged, and none of them is purged again.
 */
import { clusterAnnotations, type GarageClusterResource } from '../../../../crds/garage/index.js';
import { type Operation, RefusalError, type Target } from './operation.js';
import type { EndedRequest } from './plan.js';

const MAX_REMEMBERED = 4096;

export interface PurgeTarget extends Target {
  readonly purgedBlocks: readonly string[];
}

interface PurgeAnswer {
  readonly objectsDeleted: number;
  readonly uploadsDeleted: number;
}

function abbreviate(hash: string): string {
  return hash.slice(0, 16);
}

export const purgeBlocks: Operation<PurgeTarget, string[]> = {
  type: 'PurgeBlocks',
  annotation: clusterAnnotations.purgeBlocks,
  async run({ api, purgedBlocks }, hashes) {
    const fresh = hashes.filter((hash) => !purgedBlocks.includes(abbreviate(hash)));
    if (fresh.length === 0) {
      throw new RefusalError(
        'these blocks may have been purged before, and their objects uploaded again; to purge them all the same, run "garage block purge"',
      );
    }
    // The tables are shared, so one node does this for the whole cluster.
    const answer = await api.on<PurgeAnswer>('self', 'PurgeBlocks', fresh);
    const repeats = hashes.length - fresh.length;
    return [
      `blocks purged: ${fresh.length}`,
      `objects deleted: ${answer.objectsDeleted}`,
      `uploads deleted: ${answer.uploadsDeleted}`,
      ...(repeats > 0 ? [`blocks passed over because they were purged before: ${repeats}`] : []),
    ].join(', ');
  },
};

/**
 * Returns the value of `status.purgedBlocks`. A resource without that field is new, restored, or from a
 * release that ignored the annotation, so a purge that it already asks for may be an old one.
 */
export function purgedBlocksOf(cluster: GarageClusterResource, ended?: EndedRequest): string[] {
  const { annotation, type } = purgeBlocks;
  const before = cluster.status?.purgedBlocks ?? annotation.valueIn(cluster) ?? [];
  const mayBeDone = ended?.record.type === type && ['Succeeded', 'Unknown'].includes(ended.outcome);
  const added = mayBeDone ? (annotation.parse(ended.record.value) ?? []) : [];
  return [...new Set([...before, ...added].map(abbreviate))].slice(-MAX_REMEMBERED);
}
