/**
 * Reads what the background workers of each storage node have left to do. `observe.ts` polls this,
 * the status shows its totals, and `verification/` uses it to tell when data has been moved.
 */
import { digest } from '../../../../constructs/config/hash.js';
import type { Poll } from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import type { BlockError, Worker } from '../admin/types.js';
import { RECHECK_MS } from '../common.js';
import { isUp, type Overview, storageIdsOf } from './report.js';

export interface NodeWork {
  /** The length includes checks that are not due yet, so it cannot show that the work is done. */
  readonly resyncQueueLength?: number;
  readonly isResyncIdle: boolean;
  readonly isTableSyncIdle: boolean;
  readonly partitionsToSync: number;
  /** The newest block repair since the process started. */
  readonly lastRepair?: Worker;
  readonly errors: readonly BlockError[];
}

export interface WorkReport {
  /** The time at which the nodes were asked, in milliseconds. */
  readonly askedAt: number;
  /** The work of the nodes that answered, by node id. */
  readonly nodes: ReadonlyMap<string, NodeWork>;
}

/** These are the tables that a `tables` repair syncs. */
const TABLE_SYNC = /^(bucket_v2|key|object|version|block_ref) sync$/;

const SHORTEST_POLL_MS = 2000;
/** Each call costs the node that passes it on tens of milliseconds, so more nodes are polled less. */
const POLL_MS_PER_NODE = 400;

/** Returns the nodes that hold blocks, under the current layout or under one that is draining. */
export function blockHolderIdsOf({ layout, peers }: Overview): string[] {
  return [...storageIdsOf(layout), ...peers.filter(({ draining }) => draining).map(({ id }) => id)];
}

export function lastRepairOf(workers: readonly Worker[]): Worker | undefined {
  return workers
    .filter(({ name }) => name.startsWith('Block repair'))
    .sort((a, b) => b.id - a.id)[0];
}

async function workOf(api: AdminApi, id: string): Promise<NodeWork> {
  const [workers, errors] = await Promise.all([
    api.on<Worker[]>(id, 'ListWorkers', {}),
    api.on<BlockError[]>(id, 'ListBlockErrors'),
  ]);
  const resyncs = workers.filter(({ name }) => name.startsWith('Block resync'));
  const syncs = workers.filter(({ name }) => TABLE_SYNC.test(name));
  // A worker is listed only after its first step, so a process that has just started lists none.
  const areIdle = (among: readonly Worker[]) =>
    among.length > 0 && among.every(({ state }) => state === 'idle');
  // The resync workers share one queue. Each reports the length that it last saw, unless it is disabled.
  const lengths = resyncs.flatMap(({ queueLength }) => queueLength ?? []);
  return {
    resyncQueueLength: lengths.length > 0 ? Math.max(...lengths) : undefined,
    isResyncIdle: areIdle(resyncs),
    isTableSyncIdle: areIdle(syncs),
    partitionsToSync: syncs.reduce((sum, { queueLength }) => sum + (queueLength ?? 0), 0),
    lastRepair: lastRepairOf(workers),
    errors,
  };
}

/** This never rejects. A node that does not answer is left out. */
export async function queryWork(api: AdminApi, ids: readonly string[]): Promise<WorkReport> {
  const askedAt = Date.now();
  const answers = await Promise.all(
    ids.map((id) =>
      workOf(api, id).then(
        (work) => [[id, work] as const],
        () => [],
      ),
    ),
  );
  return { askedAt, nodes: new Map(answers.flat()) };
}

/** @param isVerifying Whether a verification waits for the answers, which are then fetched often. */
export function workPoll(
  api: AdminApi,
  overview: Overview,
  isVerifying: boolean,
): Poll<WorkReport> {
  const ids = blockHolderIdsOf(overview).filter((id) => isUp(overview, id));
  return {
    id: `work ${api.url} ${digest([ids, isVerifying])}`,
    call: () => queryWork(api, ids),
    nextInMs: () =>
      isVerifying ? Math.max(SHORTEST_POLL_MS, POLL_MS_PER_NODE * ids.length) : RECHECK_MS,
  };
}

/** Counts the blocks that an object still uses and that the node has failed to fetch. */
export function missingBlocksOf(work: NodeWork | undefined): number {
  return work?.errors.filter(({ refcount }) => refcount > 0).length ?? 0;
}
