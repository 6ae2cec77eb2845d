/**
 * Takes a redundancy proof one step further. It is the shared verification with one node at a time,
 * and where a drain would wait for a node that is down, it skips that node and ends as `Partial`.
 */
import {
  activeMigrationOf,
  type Evidence,
  type RedundancyStatus,
} from '../../../../../crds/garage/index.js';
import {
  type ConditionUpdate,
  falseCondition,
  timestamp,
  unknownCondition,
} from '../../../../sdk/index.js';
import { type LayoutContext, namesOf, recordOf } from '../members.js';
import { areAllConnected } from '../peers.js';
import { isDraining, isUp } from '../report.js';
import { pausesOf } from '../verification/settings.js';
import { type Progress, verify } from '../verification/verify.js';
import { type Coordination, heldUntilOf } from './coordination.js';
import type { Scope } from './scope.js';
import type { Verification } from './triggers.js';

export const FULLY_REPLICATED = 'FullyReplicated';

type DeferredNode = NonNullable<RedundancyStatus['deferredNodes']>[number];

export interface Proof {
  readonly verification: Verification;
  readonly deferredNodes: DeferredNode[];
  /** The condition while the proof runs. A proof that has ended is described by its phase. */
  readonly condition?: ConditionUpdate;
}

export function advanceProof(
  context: LayoutContext,
  scope: Scope,
  stored: Proof,
  coordination: Coordination | undefined,
): Proof {
  const { cluster, now } = context;
  const { evidence, currentNodeId, completedNodeIds, ...rest } = stored.verification;
  const fromStart: Proof = { verification: { ...rest, phase: 'Pending' }, deferredNodes: [] };
  // A node that was skipped may have tables that the others lack, so the proof starts again with it.
  if (stored.deferredNodes.some((node) => isBack(context, node)))
    return advanceProof(context, scope, fromStart, coordination);
  if (rest.phase === 'Partial') return stored;
  const cause = preconditionOf(context, scope);
  if (cause)
    return {
      ...fromStart,
      condition: unknownCondition(FULLY_REPLICATED, 'PreconditionsNotMet', cause),
    };

  const deferredNodes = withUnavailable(context, scope, stored.deferredNodes, evidence);
  const isAvailable = (id: string) => !deferredNodes.some(({ nodeId }) => nodeId === id);
  const blockNodeIds = scope.localIds.filter(isAvailable);
  const heldUntil = coordination && heldUntilOf(context, coordination, stored.verification);
  const request = {
    subject: [rest.topologyHash, rest.requestToken],
    // A local node gets its tables from the remote ones too, and sending them costs those little.
    tableNodeIds: [...scope.localIds, ...scope.remoteIds].filter(isAvailable),
    blockNodeIds,
    pauseMs: pausesOf(cluster).nodePauseMs,
    isHeld: heldUntil !== undefined,
  };
  const progress = verify(context, request, evidence);
  for (const id of progress.failedNodeIds ?? [])
    deferredNodes.push(deferral(context, id, 'RepairFailed'));

  const verification = { ...rest, ...positionOf(progress.evidence, blockNodeIds) };
  if (progress.evidence.phase !== 'Verified')
    return { verification, deferredNodes, condition: conditionOf(progress, heldUntil) };
  return deferredNodes.length > 0
    ? { verification: { ...verification, phase: 'Partial', evidence: undefined }, deferredNodes }
    : { verification: { ...verification, verifiedAt: timestamp(now) }, deferredNodes };
}

function preconditionOf(context: LayoutContext, { localIds }: Scope): string | undefined {
  const { cluster, members, overview } = context;
  const moving = members.filter(
    ({ node, leaving, drained }) =>
      !node.spec.gateway && !drained && (leaving || recordOf(cluster, node)?.cyclePhase),
  );
  if (moving.length > 0) return `the proof waits for the drain or cycle of ${namesOf(moving)}`;
  if (activeMigrationOf(cluster)) return 'the proof waits for the factor migration';
  if (localIds.length === 0) return 'this cluster runs no storage node of the layout';
  if (isDraining(overview)) return 'the proof waits while Garage moves its tables to a new layout';
  return areAllConnected(members)
    ? undefined
    : 'the nodes have yet to meet and agree on the layout';
}

function deferral({ cluster, now }: LayoutContext, nodeId: string, reason: string): DeferredNode {
  // A retry repeats every scan, so a repair that keeps failing is tried less often.
  const { nodePauseMs, remoteHoldDownMs } = pausesOf(cluster);
  const delayMs = reason === 'RepairFailed' ? remoteHoldDownMs : nodePauseMs;
  const retryAfter = timestamp(new Date(now.getTime() + delayMs));
  return { nodeId, reason, since: timestamp(now), retryAfter };
}

function isBack({ overview, work, now }: LayoutContext, node: DeferredNode): boolean {
  const { nodeId, retryAfter = '' } = node;
  return timestamp(now) >= retryAfter && isUp(overview, nodeId) && Boolean(work?.nodes.has(nodeId));
}

/** A node that does not answer is skipped only when it is its turn, as the others do not need it to. */
function withUnavailable(
  context: LayoutContext,
  { localIds, remoteIds }: Scope,
  deferred: readonly DeferredNode[],
  evidence: Partial<Evidence> | undefined,
): DeferredNode[] {
  const { overview, work } = context;
  return [...localIds, ...remoteIds].flatMap((id) => {
    const known = deferred.find(({ nodeId }) => nodeId === id);
    if (known) return known;
    if (!isUp(overview, id)) return deferral(context, id, 'Down');
    const isSilent = work && !work.nodes.has(id) && evidence?.pendingNodeIds?.[0] === id;
    return isSilent ? deferral(context, id, 'NotReporting') : [];
  });
}

function positionOf(evidence: Evidence, blockNodeIds: readonly string[]): Verification {
  const { phase, pendingNodeIds } = evidence;
  const unscanned = { SyncingMetadata: blockNodeIds, ScanningBlocks: pendingNodeIds };
  const isRepairing = phase === 'SyncingMetadata' || phase === 'ScanningBlocks';
  return {
    phase,
    evidence,
    currentNodeId: isRepairing ? pendingNodeIds[0] : undefined,
    completedNodeIds: blockNodeIds.filter((id) => !isRepairing || !unscanned[phase].includes(id)),
  };
}

function conditionOf({ evidence, message, fault }: Progress, heldUntil?: Date): ConditionUpdate {
  if (fault) return falseCondition(FULLY_REPLICATED, 'BlockErrors', fault);
  const isBetweenScans =
    evidence.phase === 'ScanningBlocks' && Object.keys(evidence.repairBaselines).length === 0;
  if (!heldUntil || !isBetweenScans) return falseCondition(FULLY_REPLICATED, 'Verifying', message);
  const wait = `the sites take turns, and this one scans no blocks before ${timestamp(heldUntil)}`;
  return unknownCondition(FULLY_REPLICATED, 'WaitingForOtherSite', wait);
}
