/** Puts the state of a redundancy proof into the words of the condition `FullyReplicated`. */
import { clusterAnnotations } from '../../../../../crds/garage/index.js';
import {
  type ConditionUpdate,
  falseCondition,
  trueCondition,
  unknownCondition,
} from '../../../../sdk/index.js';
import { displayNameOf, type LayoutContext } from '../members.js';
import { missingBlocksOf } from '../work.js';
import { FULLY_REPLICATED, type Proof } from './proof.js';
import type { Scope } from './scope.js';
import type { Verification } from './triggers.js';

const STALLED_AFTER_MINUTES = 30;

export function conditionOfProof(
  context: LayoutContext,
  scope: Scope,
  proof: Proof,
  lastProgressAt = '',
): ConditionUpdate {
  const { condition, verification } = proof;
  if (!condition) return outcomeOf(context, scope, proof);
  // A pause or a quiet period is no stall, however long it is set.
  const { waitUntil = '' } = verification.evidence ?? {};
  const stillSince = Date.parse(waitUntil > lastProgressAt ? waitUntil : lastProgressAt);
  const isStill = context.now.getTime() - stillSince > STALLED_AFTER_MINUTES * 60_000;
  if (condition.reason !== 'Verifying' || !isStill) return condition;
  const message = `nothing has moved for ${STALLED_AFTER_MINUTES} minutes: ${condition.message}`;
  return falseCondition(FULLY_REPLICATED, 'Stalled', message);
}

function outcomeOf(
  { members, work }: LayoutContext,
  { localIds, remoteIds }: Scope,
  { verification, deferredNodes }: Proof,
): ConditionUpdate {
  if (verification.phase === 'Verified') {
    const message = `the ${localIds.length} storage nodes that this cluster runs hold all their blocks`;
    return remoteIds.length === 0
      ? trueCondition(FULLY_REPLICATED, 'Verified', message)
      : trueCondition(
          FULLY_REPLICATED,
          'VerifiedLocal',
          `${message}; ${remoteIds.length} run elsewhere`,
        );
  }
  if (verification.phase === 'Partial') {
    const skipped = deferredNodes.map(
      ({ nodeId, reason = '' }) => `${displayNameOf(members, nodeId)} (${reason})`,
    );
    const message = `the proof skipped ${skipped.join(', ')}, and runs again when that has passed`;
    return falseCondition(FULLY_REPLICATED, 'Partial', message);
  }
  return localIds.some((id) => missingBlocksOf(work?.nodes.get(id)) > 0)
    ? falseCondition(
        FULLY_REPLICATED,
        'BlockErrors',
        'blocks are missing; see status.blockErrorDetails',
      )
    : notVerified(verification);
}

export function notVerified({ voidedBecause }: Verification): ConditionUpdate {
  const cause = voidedBecause ? `the last proof is void, as ${voidedBecause}` : 'no proof has run';
  const advice = `give the annotation ${clusterAnnotations.verifyRedundancy.key} a new value`;
  return unknownCondition(FULLY_REPLICATED, 'NotVerified', `${cause}; to start one, ${advice}`);
}
