/**
 * The three steps of a verification, which `verify.ts` runs in order. Each returns the evidence with
 * the nodes that have finished taken out of `pendingNodeIds`.
 */
import type { Evidence } from '../../../../../crds/garage/index.js';
import { type Action, timestamp } from '../../../../sdk/index.js';
import type { AdminApi } from '../../admin/api.js';
import type { Worker } from '../../admin/types.js';
import { action, failureOf } from '../../common.js';
import { displayNamesOf, type LayoutContext } from '../members.js';
import { lastRepairOf, type NodeWork, type WorkReport } from '../work.js';
import { missingBlocksFaultOf, retryMissingBlocks } from './missing-blocks.js';
import { pausesOf } from './settings.js';

export interface VerificationRequest {
  /** What is being verified. The verification starts again when this changes. */
  readonly subject: unknown;
  /** The nodes that send their tables to the others. */
  readonly tableNodeIds: readonly string[];
  /** The nodes whose blocks are verified. */
  readonly blockNodeIds: readonly string[];
  /** Makes the nodes take turns, with this pause between block scans. @default all work at once */
  readonly pauseMs?: number;
  /** Whether the next block scan must not start yet. */
  readonly isHeld?: boolean;
}

export interface Progress {
  readonly evidence: Evidence;
  /** What the verification waits for. */
  readonly message: string;
  /** Why waiting may not be enough. */
  readonly fault?: string;
  /** The nodes whose block scan could not start or ended with errors. It is started again. */
  readonly failedNodeIds?: readonly string[];
}

type Context = LayoutContext & { readonly work: WorkReport };

/** A worker that has just been given work still shows as idle, so earlier answers prove nothing. */
const WAKE_UP_MS = 1000;

function activeIdsOf({ pauseMs }: VerificationRequest, { pendingNodeIds }: Evidence): string[] {
  return pauseMs === undefined ? pendingNodeIds : pendingNodeIds.slice(0, 1);
}

function without(evidence: Evidence, finishedIds: readonly string[]): Evidence {
  return {
    ...evidence,
    pendingNodeIds: evidence.pendingNodeIds.filter((id) => !finishedIds.includes(id)),
  };
}

function timeAfter({ now }: Context, delayMs: number): string {
  return new Date(now.getTime() + delayMs).toISOString();
}

/** A launch is recorded only once it has succeeded. After a crash it is repeated, which is harmless. */
export function syncTables(
  context: Context,
  request: VerificationRequest,
  evidence: Evidence,
): Progress {
  const { builder, api, results, work, now, members } = context;
  const active = activeIdsOf(request, evidence);
  const tablesLaunchedAt: Record<string, string> = {};
  const finishedIds: string[] = [];
  const launches: Action[] = [];
  for (const id of active) {
    const launch = action(`sync the tables of ${id.slice(0, 16)} (${evidence.startedAt})`, () =>
      api.on(id, 'LaunchRepairOperation', { repairType: 'tables' }),
    );
    const result = results.get(launch.id);
    const launchedAt =
      evidence.tablesLaunchedAt[id] ?? (result && !result.error ? now.toISOString() : undefined);
    if (!launchedAt) launches.push(launch);
    else if (
      work.askedAt > Date.parse(launchedAt) + WAKE_UP_MS &&
      work.nodes.get(id)?.isTableSyncIdle
    )
      finishedIds.push(id);
    else tablesLaunchedAt[id] = launchedAt;
  }
  builder.actions.push(...launches);
  return {
    evidence: { ...without(evidence, finishedIds), tablesLaunchedAt },
    message: `the tables of ${displayNamesOf(members, active)} are being synced`,
    fault: failureOf(launches, results),
  };
}

/**
 * The id of a node's last repair is stored before its scan is launched. Any later repair is then
 * known to have started after the tables were complete, whoever launched it.
 */
export function scanBlocks(
  context: Context,
  request: VerificationRequest,
  evidence: Evidence,
): Progress {
  const { builder, api, results, work, now, members } = context;
  const mayStart = !request.isHeld && now.toISOString() >= (evidence.waitUntil ?? '');
  const active = activeIdsOf(request, evidence).filter(
    (id) => mayStart || id in evidence.repairBaselines,
  );
  const repairBaselines: Record<string, number> = {};
  const finishedIds: string[] = [];
  const failedNodeIds: string[] = [];
  const launches: Action[] = [];
  for (const id of active) {
    const scan = scanOf(work.nodes.get(id), evidence.repairBaselines[id]);
    if (scan.state === 'Finished') finishedIds.push(id);
    else if (scan.baseline !== undefined) repairBaselines[id] = scan.baseline;
    const launch = scan.state === 'NotStarted' && launchScan(api, id, scan.baseline);
    if (launch) launches.push(launch);
    if (scan.state === 'Failed' || (launch && failureOf([launch], results))) failedNodeIds.push(id);
  }
  builder.actions.push(...launches);
  const waitUntil =
    request.pauseMs && finishedIds.length > 0
      ? timeAfter(context, request.pauseMs)
      : evidence.waitUntil;
  return {
    evidence: { ...without(evidence, finishedIds), repairBaselines, waitUntil },
    message:
      active.length > 0
        ? `the blocks of ${displayNamesOf(members, active)} are being scanned and fetched`
        : 'the next block scan waits for its turn',
    fault: failureOf(launches, results) ?? missingBlocksFaultOf(context, request.blockNodeIds),
    failedNodeIds,
  };
}

type Scan =
  | { readonly state: 'NotStarted' | 'Running' | 'Failed' | 'Finished'; readonly baseline: number }
  | { readonly state: 'Unknown'; readonly baseline?: number };

function scanOf(work: NodeWork | undefined, baseline: number | undefined): Scan {
  if (!work) return { state: 'Unknown', baseline };
  const { id = 0, state, errors } = work.lastRepair ?? {};
  // An id below the baseline shows that a node which this cluster does not run has been restarted.
  if (baseline === undefined || id <= baseline) return { state: 'NotStarted', baseline: id };
  if (state === 'done' && errors) return { state: 'Failed', baseline: id };
  // The repair only fills the resync queue, and the resync workers then fetch what is missing.
  return { state: state === 'done' && work.isResyncIdle ? 'Finished' : 'Running', baseline };
}

/** The action asks the node first, because the poll may not show a scan that was just launched. */
function launchScan(api: AdminApi, id: string, baseline: number): Action {
  return action(`scan the blocks of ${id.slice(0, 16)}`, async () => {
    const lastRepair = lastRepairOf(await api.on<Worker[]>(id, 'ListWorkers', {}));
    if ((lastRepair?.id ?? 0) > baseline) return;
    await api.on(id, 'LaunchRepairOperation', { repairType: 'blocks' });
  });
}

/**
 * No block may be missing throughout the quiet period, and each node must be seen idle after it.
 * The nodes need not stay idle, because every upload gives them a block to check.
 */
export function settle(
  context: Context,
  request: VerificationRequest,
  evidence: Evidence,
): Progress {
  const { builder, cluster, work, members } = context;
  const fault = missingBlocksFaultOf(context, request.blockNodeIds);
  if (fault) {
    builder.actions.push(...retryMissingBlocks(context, request.blockNodeIds));
    const pendingNodeIds = request.blockNodeIds.toSorted();
    const message = 'Garage keeps trying to fetch the missing blocks';
    return { evidence: { ...evidence, pendingNodeIds, waitUntil: undefined }, message, fault };
  }
  const { waitUntil = timeAfter(context, pausesOf(cluster).quietPeriodMs) } = evidence;
  if (work.askedAt <= Date.parse(waitUntil)) {
    const message = `no block is missing, and the quiet period ends at ${timestamp(new Date(waitUntil))}`;
    return { evidence: { ...evidence, waitUntil }, message };
  }
  const idleIds = evidence.pendingNodeIds.filter((id) => work.nodes.get(id)?.isResyncIdle);
  const rest = without(evidence, idleIds);
  return {
    evidence: rest,
    message: `the resync of ${displayNamesOf(members, rest.pendingNodeIds)} has yet to be seen idle`,
  };
}
