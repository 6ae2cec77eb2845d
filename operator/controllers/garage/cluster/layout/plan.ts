/**
 * Applies the layout that `roles.ts` worked out, or stages it if another site is the writer, and
 * reports the outcome in the condition `StorageTopologyReady`.
 */
import { isFollower } from '../../../../../crds/garage/index.js';
import type { Action } from '../../../../sdk/index.js';
import { action, scheduleActions } from '../../common.js';
import { type Election, electionOf, timeClaim } from '../sites/election.js';
import { blockerOf, memberProblemOf, pendingWorkOf } from './blockers.js';
import type { LayoutContext } from '../members.js';
import type { Refusal } from '../refusals.js';
import { isDraining, storageIdsOf } from '../report.js';
import { stageRequests, withRequests } from '../sites/requests.js';
import type { DesiredLayout } from './roles.js';
import { applyLayout } from './staging.js';
import { reportWriter } from '../sites/writer-conditions.js';

export const TOPOLOGY = 'StorageTopologyReady';

/** These reasons do not go away without a person, so they also get a Warning event. */
const WARNING_REASONS = [
  'ForeignChangesStaged',
  'NodeIdChanged',
  'StorageNodeMadeGateway',
  'FactorMismatch',
  'HandshakeRefused',
  'LayoutsDiverged',
  'SeparateLayouts',
  'SharedAddress',
  'TokenRefused',
];

/** Returns the ids of the nodes whose roles this pass removes, or asks the writer to remove. */
export function planLayout(
  context: LayoutContext,
  own: DesiredLayout,
  ownRefusal: Refusal | undefined,
): ReadonlySet<string> {
  const election = electionOf(context);
  const desired = election.isWriter ? withRequests(context, own) : own;
  const isChange = desired.roles.length > 0 || desired.parameters !== undefined;
  const blocker = blockerOf(context, desired, election, isChange);
  const awaited = reportWriter(context, desired, election);
  if (election.isWriter) skipDeadNodes(context);
  if (election.isClaiming && !blocker) timeClaim(context);

  const actions = blocker ? [] : actionsOf(context, desired, election, isChange);
  if (isChange && !blocker) {
    const { builder, results } = context;
    if (scheduleActions(builder, TOPOLOGY, actions, results) && awaited)
      builder.markFalse(TOPOLOGY, awaited.reason, awaited.message);
    builder.status.layoutDiagnosis = awaited?.message;
    return new Set(desired.roles.flatMap((role) => ('remove' in role ? role.id : [])));
  }
  context.builder.actions.push(...actions);
  const refusal = ownRefusal ?? desired.refusal;
  reportTopology(context, blocker ?? memberProblemOf(context.members) ?? refusal);
  return new Set();
}

function actionsOf(
  context: LayoutContext,
  desired: DesiredLayout,
  { isWriter }: Election,
  isChange: boolean,
): Action[] {
  // Even without a change, a site may have a request to withdraw.
  if (!isWriter) return isFollower(context.cluster.spec) ? [] : stageRequests(context, desired);
  const apply = () => applyLayout(context.api, desired);
  return isChange ? [action(`apply layout ${desired.version + 1}`, apply)] : [];
}

function reportTopology(context: LayoutContext, refusal: Refusal | undefined): void {
  const { builder, overview } = context;
  const problem = refusal ?? pendingWorkOf(context);
  builder.status.layoutDiagnosis = problem?.message;
  if (!problem)
    builder.markTrue(TOPOLOGY, 'Applied', `layout ${overview.layout.version} has every node`);
  else if (WARNING_REASONS.includes(problem.reason))
    builder.warn(TOPOLOGY, problem.reason, problem.message);
  else builder.markFalse(TOPOLOGY, problem.reason, problem.message);
}

/** Garage waits for every node to acknowledge a layout, even a dead node that has lost its role. */
function skipDeadNodes({ builder, api, overview }: LayoutContext): void {
  const { layout, history, peers } = overview;
  const down = peers.filter((peer) => !peer.isUp);
  if (!isDraining(overview) || history.minAck >= layout.version) return;
  if (down.length === 0 || down.some(({ id }) => storageIdsOf(layout).includes(id))) return;
  // Without `allowMissingData`, the drain still ends only once a quorum has every partition.
  const body = { version: layout.version, allowMissingData: false };
  builder.actions.push(
    action('skip dead nodes', () => api.post('ClusterLayoutSkipDeadNodes', body)),
  );
}
