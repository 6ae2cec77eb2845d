/**
 * Shows that storage nodes hold every block that they should, which no call to Garage can tell. The
 * drain, the cycle, the factor migration and the redundancy proof each call `verify` once in a pass,
 * and store its evidence in the status, from which the next pass goes on.
 */
import { digest } from '../../../../../constructs/config/hash.js';
import type { Evidence } from '../../../../../crds/garage/index.js';
import type { LayoutContext } from '../members.js';
import { processesOf, restartedSince } from './processes.js';
import {
  type Progress,
  scanBlocks,
  settle,
  syncTables,
  type VerificationRequest,
} from './steps.js';

export type { Progress, VerificationRequest };

const STEPS = { SyncingMetadata: syncTables, ScanningBlocks: scanBlocks, Settling: settle };

/**
 * A node only sends its tables and never asks for them, and it fetches only the blocks that its
 * tables name. So every node must have synced its tables before any node scans its blocks.
 */
const NEXT_PHASE = {
  SyncingMetadata: 'ScanningBlocks',
  ScanningBlocks: 'Settling',
  Settling: 'Verified',
} as const;

/** Adds the next repairs to the plan, and returns how far the verification has come. */
export function verify(
  context: LayoutContext,
  request: VerificationRequest,
  stored: Partial<Evidence> | undefined,
): Progress {
  const { members, work, now } = context;
  const key = digest(request.subject);
  const evidence: Evidence = canResume(context, key, stored)
    ? stored
    : {
        key,
        processes: processesOf(members.filter(({ id = '' }) => request.blockNodeIds.includes(id))),
        startedAt: now.toISOString(),
        ...startOf('SyncingMetadata', request.tableNodeIds),
      };
  if (evidence.phase === 'Verified') return { evidence, message: 'every block is in place' };
  if (!work) return { evidence, message: 'the nodes are being asked' };

  const ids = evidence.phase === 'SyncingMetadata' ? request.tableNodeIds : request.blockNodeIds;
  const pendingNodeIds = evidence.pendingNodeIds.filter((id) => ids.includes(id));
  const progress = STEPS[evidence.phase]({ ...context, work }, request, {
    ...evidence,
    pendingNodeIds,
  });
  if (progress.evidence.pendingNodeIds.length > 0) return progress;
  const next = startOf(NEXT_PHASE[evidence.phase], request.blockNodeIds);
  return verify(context, request, { ...evidence, ...next });
}

function canResume(
  { members }: LayoutContext,
  key: string,
  stored: Partial<Evidence> | undefined,
): stored is Evidence {
  return stored?.key === key && restartedSince(stored.processes ?? {}, members).length === 0;
}

function startOf(phase: Evidence['phase'], nodeIds: readonly string[]) {
  return {
    phase,
    pendingNodeIds: phase === 'Verified' ? [] : nodeIds.toSorted(),
    tablesLaunchedAt: {},
    repairBaselines: {},
    waitUntil: undefined,
  };
}
