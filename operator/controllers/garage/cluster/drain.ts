/**
 * Follows the storage nodes that leave until their blocks are shown to be elsewhere, and reports
 * that in `status.storageDrain` and `StorageDrainReady`. `layout/roles.ts` removes their roles. Garage then
 * moves only its tables, and would fetch the blocks minutes later, when their only copy could be
 * gone.
 */
import { digest } from '../../../../constructs/config/hash.js';
import { CLUSTER, NODE, type StorageDrainStatus } from '../../../../crds/garage/index.js';
import { timestamp } from '../../../sdk/index.js';
import { consistencyRefusalOf } from './layout/consistency.js';
import { TOPOLOGY } from './layout/plan.js';
import { type LayoutContext, type Member, namesOf } from './members.js';
import type { Refusal } from './refusals.js';
import { isDraining, storageIdsOf } from './report.js';
import { verifyLayout } from './verification/layout.js';

export const DRAIN_READY = 'StorageDrainReady';

/** The phase until the layout without the nodes is in force, and all of its nodes are up. */
const WAITING = 'WaitingForLayout';

const hasRole = ({ role, lostId }: Member) => role !== undefined || lostId !== undefined;

/**
 * Returns the nodes that are drained.
 * @param refusal Why no storage node loses its role in this pass.
 */
export function planDrain(context: LayoutContext, refusal: Refusal | undefined): Member[] {
  const { members, overview } = context;
  const leaving = members.filter((member) => member.leaving && !member.drained);
  const sources = leaving.filter(({ node }) => !node.spec.gateway);
  // A gateway holds no data, so it may go as soon as no layout counts on it.
  const isSettled = overview.layout.version > 0 && !isDraining(overview);
  const gateways = leaving.filter(
    (member) => member.node.spec.gateway && isSettled && !member.frozen && !hasRole(member),
  );
  if (sources.length === 0) reportIdle(context);
  return [
    ...members.filter(({ drained }) => drained),
    ...gateways,
    ...(sources.length > 0 ? drainStorageNodes(context, sources, refusal) : []),
  ];
}

function reportIdle({ builder, cluster, members }: LayoutContext): void {
  const drained = members.filter((member) => member.drained && !member.node.spec.gateway);
  // The last completed drain stays in the status as its record, and a cancelled one does not.
  if (!cluster.status?.storageDrain?.completedAt) builder.status.storageDrain = undefined;
  if (drained.length === 0) builder.markTrue(DRAIN_READY, 'Idle', 'no storage node is leaving');
  else builder.markTrue(DRAIN_READY, 'Completed', completionOf(drained));
}

function completionOf(sources: readonly Member[]): string {
  return `other nodes hold the blocks of ${namesOf(sources)}`;
}

function drainStorageNodes(
  context: LayoutContext,
  sources: readonly Member[],
  refusal: Refusal | undefined,
): Member[] {
  const { builder, now } = context;
  const record = drainRecordOf(context, sources);
  const report = (phase: string, fields: StorageDrainStatus = {}) =>
    (builder.status.storageDrain = { ...record, phase, ...fields });

  // A node that must keep its role does not hold up those that have already lost theirs.
  const withoutRole = sources.filter((member) => !hasRole(member) && !member.frozen);
  const blocker = withoutRole.length > 0 ? consistencyRefusalOf(context) : refusal;
  if (withoutRole.length === 0 || blocker) {
    const { reason, message } = blocker ?? waitForRemovalOf(context, sources);
    report(WAITING);
    builder.markFalse(DRAIN_READY, reason, message);
    return [];
  }

  const subject = withoutRole.map(({ node }) => node.metadata.uid);
  const stored = runningDrainOf(context)?.evidence;
  const { evidence, message, fault } = verifyLayout(context, subject, stored);
  if (evidence?.phase === 'Verified') {
    const removedStorageNodeIds = idsOf(withoutRole);
    report('Completed', { evidence, removedStorageNodeIds, completedAt: timestamp(now) });
    builder.recordEvent('Normal', 'Drained', completionOf(withoutRole));
    if (withoutRole.length === sources.length)
      builder.markTrue(DRAIN_READY, 'Completed', completionOf(withoutRole));
    return withoutRole;
  }
  report(evidence?.phase ?? WAITING, { evidence });
  const prefix = `draining ${namesOf(withoutRole)}`;
  builder.markFalse(
    DRAIN_READY,
    fault ? 'HandoverStuck' : 'Draining',
    `${prefix}: ${fault ?? message}`,
  );
  if (fault) builder.warn(TOPOLOGY, 'HandoverStuck', fault);
  return [];
}

function waitForRemovalOf({ builder }: LayoutContext, sources: readonly Member[]): Refusal {
  const frozen = sources.filter((member) => member.frozen);
  if (frozen.length > 0)
    return {
      reason: 'Suspended',
      message: `a suspended or invalid node keeps its role: ${namesOf(frozen)}`,
    };
  const { layoutDiagnosis: cause } = builder.status;
  const message = `the role of ${namesOf(sources)} has yet to be removed`;
  return {
    reason: 'Draining',
    message: typeof cause === 'string' ? `${message}: ${cause}` : message,
  };
}

function idsOf(members: readonly Member[]): string[] {
  return members.flatMap(({ id, lostId }) => lostId ?? id ?? []);
}

function runningDrainOf({ cluster }: LayoutContext): StorageDrainStatus | undefined {
  const stored = cluster.status?.storageDrain;
  return stored?.completedAt ? undefined : stored;
}

function drainRecordOf(context: LayoutContext, sources: readonly Member[]): StorageDrainStatus {
  const { cluster, overview, now } = context;
  const [first, ...others] = sources;
  const [kind, { name, uid }] =
    first && others.length === 0
      ? [NODE.kind, first.node.metadata]
      : [CLUSTER.kind, cluster.metadata];
  const removedStorageNodeIds = idsOf(sources);
  return {
    actor: { kind, name, uid },
    targetHash: digest(removedStorageNodeIds),
    removedStorageNodeIds,
    verificationNodeIds: storageIdsOf(overview.layout).filter(
      (id) => !removedStorageNodeIds.includes(id),
    ),
    layoutVersion: overview.layout.version,
    startedAt: runningDrainOf(context)?.startedAt ?? timestamp(now),
  };
}
