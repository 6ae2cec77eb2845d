/** Sums up, for the status, how many blocks the storage nodes have yet to resync, and which fail. */
import type { GarageClusterStatus } from '../../../../crds/garage/index.js';
import type { WorkReport } from './work.js';

type BlockStatus = Pick<
  GarageClusterStatus,
  'resyncQueueLength' | 'blockErrors' | 'blockErrorDetails'
>;

export const UNKNOWN_BLOCKS: BlockStatus = {
  resyncQueueLength: undefined,
  blockErrors: undefined,
  blockErrorDetails: undefined,
};

const MAX_LISTED = 5;

/** Gives no figures unless every node has answered, because a partial sum would look too healthy. */
export function blockStatusOf(work: WorkReport, ids: readonly string[]): BlockStatus {
  const nodes = ids.flatMap((id) => work.nodes.get(id) ?? []);
  if (nodes.length === 0 || nodes.length < ids.length) return UNKNOWN_BLOCKS;

  const queues = nodes.flatMap(({ resyncQueueLength }) => resyncQueueLength ?? []);
  const errors = nodes.flatMap((node) => node.errors).sort((a, b) => a.errorCount - b.errorCount);
  const failedBlocks = [
    ...new Map(errors.map(({ blockHash, errorCount }) => [blockHash, errorCount])),
  ];
  const topErrors = failedBlocks
    .map(([blockHash, errorCount]) => ({ blockHash, errorCount }))
    .sort((a, b) => b.errorCount - a.errorCount || a.blockHash.localeCompare(b.blockHash))
    .slice(0, MAX_LISTED);
  return {
    resyncQueueLength:
      queues.length === nodes.length ? queues.reduce((sum, length) => sum + length) : undefined,
    blockErrors: failedBlocks.length,
    blockErrorDetails:
      failedBlocks.length > 0 ? { count: failedBlocks.length, topErrors } : undefined,
  };
}
