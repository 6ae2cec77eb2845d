/** Reports how much each storage node has left to do, and the totals of all nodes. */
import { digest } from '../../../../../constructs/config/hash.js';
import type { RedundancyStatus } from '../../../../../crds/garage/index.js';
import { timestamp } from '../../../../sdk/index.js';
import { blockStatusOf } from '../blocks.js';
import type { LayoutContext } from '../members.js';
import { blockHolderIdsOf, type NodeWork } from '../work.js';

type Figures = Pick<RedundancyStatus, 'nodes' | 'progressObservedAt'>;

/** Each write of a cluster's status starts a pass of every bucket and key, so counters move slowly. */
const REFRESH_MS = 30_000;

function nodeFiguresOf(nodeId: string, work: NodeWork | undefined) {
  if (!work) return { nodeId, observed: false };
  const { resyncQueueLength, isResyncIdle, errors, partitionsToSync, lastRepair } = work;
  return {
    nodeId,
    observed: true,
    resyncQueueLength,
    resyncIdle: isResyncIdle,
    blockErrors: errors.length,
    metadataSyncPartitions: partitionsToSync,
    blockRepairProgress:
      lastRepair?.state === 'done' ? undefined : (lastRepair?.progress ?? undefined),
  };
}

/** Sets the totals in the status, and returns the figures for `status.redundancy`. */
export function reportFigures(
  { builder, overview, work, now }: LayoutContext,
  { nodes: before = [], progressObservedAt }: Figures,
): Figures {
  const unchanged = { nodes: before, progressObservedAt };
  if (!work) return unchanged;
  const ids = blockHolderIdsOf(overview).toSorted();
  const nodes = ids.map((id) => nodeFiguresOf(id, work.nodes.get(id)));
  const healthOf = (figures: NonNullable<Figures['nodes']>) =>
    digest(figures.map(({ nodeId, blockErrors }) => [nodeId, blockErrors ?? -1]));
  const isRecent = now.getTime() - Date.parse(progressObservedAt ?? '') < REFRESH_MS;
  if (isRecent && healthOf(nodes) === healthOf(before)) return unchanged;
  Object.assign(builder.status, blockStatusOf(work, ids));
  return digest(nodes) === digest(before)
    ? unchanged
    : { nodes, progressObservedAt: timestamp(now) };
}
