/** What a verification does about blocks that a node has failed to fetch. `steps.ts` calls this. */
import type { Action } from '../../../../sdk/index.js';
import { action } from '../../common.js';
import { displayNameOf, type LayoutContext } from '../members.js';
import { missingBlocksOf } from '../work.js';

const RETRY_AFTER_SECONDS = 120;

export function missingBlocksFaultOf(
  { work, members }: LayoutContext,
  nodeIds: readonly string[],
): string | undefined {
  const lines = nodeIds.flatMap((id) => {
    const count = missingBlocksOf(work?.nodes.get(id));
    return count > 0 ? `${displayNameOf(members, id)} cannot fetch ${count} blocks` : [];
  });
  return lines.length > 0 ? `${lines.join(', ')}; see status.blockErrorDetails` : undefined;
}

/**
 * Garage doubles the pause after each failed fetch, up to an hour, and a block counts as missing until
 * the next try even if another node has sent it meanwhile. A node that is idle is asked to try sooner.
 */
export function retryMissingBlocks(
  { api, work }: LayoutContext,
  nodeIds: readonly string[],
): Action[] {
  return nodeIds.flatMap((id) => {
    const { isResyncIdle, errors = [] } = { ...work?.nodes.get(id) };
    const isOverdue = errors.some(
      ({ refcount, lastTrySecsAgo }) => refcount > 0 && lastTrySecsAgo > RETRY_AFTER_SECONDS,
    );
    if (!isResyncIdle || !isOverdue) return [];
    return action(`retry the blocks of ${id.slice(0, 16)}`, () =>
      api.on(id, 'RetryBlockResync', { all: true }),
    );
  });
}
