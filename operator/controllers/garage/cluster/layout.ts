/**
 * Decides whether the layout that `roles.ts` worked out may be applied, and reports the outcome in
 * the condition `StorageTopologyReady`. A site that another writes for only stages it. No other part of the operator changes the layout.
 */
import { isFollower, LOSS_ANNOTATION } from '../../../../crds/garage/index.js';
import type { Action } from '../../../sdk/index.js';
import { action, scheduleActions } from '../common.js';
import { type Election, electionOf, timeClaim } from './election.js';
import { displayNameOf, type Member, namesOf, type LayoutContext } from './members.js';
import { areAllConnected } from './peers.js';
import type { Refusal } from './refusals.js';
import { isDraining, isUp, storageIdsOf } from './report.js';
import { stageRequests, withRequests } from './requests.js';
import { type DesiredLayout, shortfallOf } from './roles.js';
import { sitesRefusalOf } from './site-conditions.js';
import { applyLayout, foreignChangesIn } from './staging.js';
import { AWAITING_WRITER, reportWriter } from './writer-conditions.js';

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

export function changedIdMessage(name: string, known: string, unexpected: string): string {
  return (
    `${name} is known as ${known} but has come back as ${unexpected.slice(0, 16)}, as after the loss of its metadata volume. ` +
    `Restore the volume, or give up the old identity: kubectl annotate --overwrite garagenode ${name} ${LOSS_ANNOTATION}=${known}`
  );
}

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

function blockerOf(
  context: LayoutContext,
  desired: DesiredLayout,
  { isWriter }: Election,
  isChange: boolean,
): Refusal | undefined {
  if (isFollower(context.cluster.spec)) return followerRefusalOf(context.members);
  const foreign = foreignChangesRefusalOf(context, desired);
  if (!isChange) return isWriter ? foreign : undefined;
  // What the writer has staged and is about to apply looks the same to the other sites.
  if (foreign) return isWriter ? foreign : { ...foreign, reason: AWAITING_WRITER };
  return (
    sitesRefusalOf(context) ??
    refusalToStage(context, desired) ??
    (isWriter ? refusalToApply(context, desired) : undefined)
  );
}

function followerRefusalOf(members: readonly Member[]): Refusal | undefined {
  const joining = members.filter(({ role, leaving }) => !role && !leaving);
  if (joining.length === 0) return undefined;
  return {
    reason: 'FollowerSite',
    message: `layoutManagement.siteRole is Follower, so the writing site must give a role to ${joining.map(({ name, id = 'no id yet' }) => `${name} (${id})`).join(', ')}`,
  };
}

function memberProblemOf(members: readonly Member[]): Refusal | undefined {
  const madeGateways = members.filter(({ madeGateway }) => madeGateway);
  if (madeGateways.length === 0) return changedIdsOf(members);
  return {
    reason: 'StorageNodeMadeGateway',
    message: `spec.gateway is set on ${namesOf(madeGateways)}, whose role holds data and is left alone; undo the change`,
  };
}

function foreignChangesRefusalOf(
  { overview }: LayoutContext,
  desired: DesiredLayout,
): Refusal | undefined {
  const foreign = foreignChangesIn(overview.layout, desired);
  if (foreign.length === 0) return undefined;
  const advice = 'the layout is left alone until "garage layout apply" or "garage layout revert"';
  return {
    reason: 'ForeignChangesStaged',
    message: `someone else has staged ${foreign.join(', ')}; ${advice}`,
  };
}

const waiting = (message: string) => ({ reason: 'WaitingForNodes', message });

function refusalToStage(
  context: LayoutContext,
  { resultingRoles, version }: DesiredLayout,
): Refusal | undefined {
  const { cluster, members, overview } = context;
  const absent = members.filter(
    ({ id, frozen, leaving }) =>
      !frozen && !leaving && !resultingRoles.some((role) => role.id === id),
  );
  if (version === 0 && absent.length > 0)
    return changedIdsOf(members) ?? waiting(`the first layout waits for ${namesOf(absent)}`);
  if (!areAllConnected(members))
    return waiting('the nodes have yet to meet and agree on the layout');
  const needed = cluster.spec.layoutManagement?.minNodesHealthy ?? 0;
  const up = members.filter(({ id }) => isUp(overview, id)).length;
  if (up >= needed) return undefined;
  return waiting(`${up} nodes are up, and layoutManagement.minNodesHealthy is ${needed}`);
}

function refusalToApply(
  context: LayoutContext,
  { resultingRoles }: DesiredLayout,
): Refusal | undefined {
  const { cluster, overview } = context;
  const shortfall = shortfallOf(cluster, resultingRoles);
  if (shortfall) return { ...shortfall, message: `no layout is applied: ${shortfall.message}` };
  // A change that removes a dead node does not wait for the drain, which may be stuck on that node.
  const dropsDeadNode = overview.layout.roles.some(
    ({ id }) => !isUp(overview, id) && !resultingRoles.some((role) => role.id === id),
  );
  return dropsDeadNode ? undefined : drainInProgress(context);
}

function changedIdsOf(members: readonly Member[]): Refusal | undefined {
  const lines = members.flatMap(({ name, id = '', unexpectedId }) =>
    unexpectedId ? changedIdMessage(name, id, unexpectedId) : [],
  );
  return lines.length > 0 ? { reason: 'NodeIdChanged', message: lines.join('; ') } : undefined;
}

function drainInProgress({ overview, members }: LayoutContext): Refusal | undefined {
  if (!isDraining(overview)) return undefined;
  const dead = overview.peers
    .filter((peer) => peer.draining && !peer.isUp)
    .map(({ id }) => displayNameOf(members, id));
  const caveat =
    dead.length > 0
      ? `, without ${dead.join(', ')}; if too few copies are left for that, it waits for them`
      : '';
  return {
    reason: 'Draining',
    message: `data is moving to layout ${overview.layout.version}${caveat}`,
  };
}

function pendingWorkOf(context: LayoutContext): Refusal | undefined {
  const { members } = context;
  const joining = members.filter(({ role, leaving }) => !role && !leaving);
  const leaving = members.filter((member) => member.leaving && !member.drained);
  if (joining.length > 0)
    return {
      reason: 'WaitingForNodes',
      message: `${namesOf(joining)} must be up, with a known zone, to get a role`,
    };
  const handover = {
    reason: 'Draining',
    message: `the blocks of ${namesOf(leaving)} are being handed over`,
  };
  return drainInProgress(context) ?? (leaving.length > 0 ? handover : undefined);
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
