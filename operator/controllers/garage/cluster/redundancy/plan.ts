/**
 * Reports `status.redundancy` and the condition `FullyReplicated`, which says whether every object is
 * known to have all its copies. Only a finished proof makes it True, and it never gates `Ready`.
 */
import { digest } from '../../../../../constructs/config/hash.js';
import type { GarageClusterResource, RedundancyStatus } from '../../../../../crds/garage/index.js';
import { type PlanBuilder, timestamp, unknownCondition } from '../../../../sdk/index.js';
import { UNKNOWN_BLOCKS } from '../blocks.js';
import type { LayoutContext, NodeObjects } from '../members.js';
import { conditionOfProof, notVerified } from './condition.js';
import { coordinationOf } from './coordination.js';
import { reportFigures } from './figures.js';
import { advanceProof, FULLY_REPLICATED, type Proof } from './proof.js';
import { type Scope, scopeOf } from './scope.js';
import { isRunning, outageOf, restartSince, voided, withTriggers } from './triggers.js';

type Builder = PlanBuilder<GarageClusterResource>;

/** This needs no answer from Garage, so that a proof is voided as soon as a pod is gone. */
export function voidAfterRestart(builder: Builder, nodes: readonly NodeObjects[]): void {
  const stored = builder.resource.status?.redundancy;
  if (stored?.verification?.phase !== 'Verified') return;
  const cause = restartSince(stored.verification, nodes);
  if (!cause) return;
  const verification = voided(stored.verification, cause);
  builder.status.redundancy = { ...stored, verification };
  builder.setCondition(notVerified(verification));
}

function reportUnobserved(builder: Builder): void {
  const stored = builder.resource.status?.redundancy;
  const verification =
    stored?.verification?.phase === 'Verified'
      ? voided(stored.verification, 'the nodes stopped answering')
      : stored?.verification;
  Object.assign(builder.status, UNKNOWN_BLOCKS);
  builder.status.redundancy = stored && { ...stored, verification, nodes: undefined };
  builder.setCondition(
    unknownCondition(FULLY_REPLICATED, 'NotObserved', 'no node that has a layout answers'),
  );
}

/** @param context It is absent if no node answers. */
export function planRedundancy(builder: Builder, context: LayoutContext | undefined): void {
  if (!builder.resource.spec.storage) return;
  if (context?.overview.layout.version) planProof(context);
  else reportUnobserved(builder);
}

function planProof(context: LayoutContext): void {
  const { builder, cluster, now } = context;
  const stored = cluster.status?.redundancy ?? {};
  const scope = scopeOf(context);
  const { isFederated } = scope;
  const figures = reportFigures(context, stored);
  if (isFederated && !cluster.spec.layoutManagement?.siteRole) {
    const message =
      'the sites of a federation run proofs only once each has a layoutManagement.siteRole';
    builder.status.redundancy = figures;
    builder.setCondition(unknownCondition(FULLY_REPLICATED, 'SiteRoleUnset', message));
    return;
  }

  const coordination = isFederated
    ? coordinationOf(context, scope, stored.coordination)
    : undefined;
  const proof = nextProofOf(context, scope, stored, coordination);
  const { verification, deferredNodes } = proof;
  const hasMoved =
    digest([verification, figures.nodes]) !==
    digest([stored.verification ?? {}, stored.nodes ?? []]);
  const lastProgressAt = hasMoved ? timestamp(now) : stored.lastProgressAt;
  builder.status.redundancy = {
    ...countsOf(scope, proof),
    verification,
    deferredNodes: deferredNodes.length > 0 ? deferredNodes : undefined,
    coordination,
    ...figures,
    lastProgressAt,
  } satisfies RedundancyStatus;
  const condition = conditionOfProof(context, scope, proof, lastProgressAt);
  builder.setCondition(condition);
  if (condition.status === 'True' && stored.verification?.phase !== 'Verified')
    builder.recordEvent('Normal', 'RedundancyVerified', condition.message);
}

function countsOf({ localIds, remoteIds }: Scope, { verification }: Proof): RedundancyStatus {
  return {
    scope: remoteIds.length === 0 ? 'Cluster' : 'Local',
    storageNodes: {
      total: localIds.length + remoteIds.length,
      local: localIds.length,
      remote: remoteIds.length,
      verified: verification.completedNodeIds?.length ?? 0,
    },
  };
}

function nextProofOf(
  context: LayoutContext,
  scope: Scope,
  stored: RedundancyStatus,
  coordination: RedundancyStatus['coordination'],
): Proof {
  const verification = withTriggers(context, stored.verification);
  if (isRunning(verification) || verification.phase === 'Partial') {
    const deferredNodes = verification.phase === 'Pending' ? [] : (stored.deferredNodes ?? []);
    return advanceProof(context, scope, { verification, deferredNodes }, coordination);
  }
  const doubt =
    verification.phase === 'Verified' &&
    (restartSince(verification, context.members) ?? outageOf(context, scope));
  return { verification: doubt ? voided(verification, doubt) : verification, deferredNodes: [] };
}
