/** The reasons why a layout differs from the spec for now, which `plan.ts` acts on and reports. */
import { isFollower, LOSS_ANNOTATION } from '../../../../../crds/garage/index.js';
import type { Election } from '../sites/election.js';
import { displayNameOf, type LayoutContext, type Member, namesOf } from '../members.js';
import { areAllConnected } from '../peers.js';
import type { Refusal } from '../refusals.js';
import { isDraining, isUp } from '../report.js';
import { type DesiredLayout, shortfallOf } from './roles.js';
import { sitesRefusalOf } from '../sites/conditions.js';
import { foreignChangesIn } from './staging.js';
import { AWAITING_WRITER } from '../sites/writer-conditions.js';

export function changedIdMessage(name: string, known: string, unexpected: string): string {
  return (
    `${name} is known as ${known} but has come back as ${unexpected.slice(0, 16)}, as after the loss of its metadata volume. ` +
    `Restore the volume, or give up the old identity: kubectl annotate --overwrite garagenode ${name} ${LOSS_ANNOTATION}=${known}`
  );
}

/** Returns the reason why this site may neither stage nor apply its change, if there is one. */
export function blockerOf(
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
  const nodes = joining.map(({ name, id = 'no id yet' }) => `${name} (${id})`);
  return {
    reason: 'FollowerSite',
    message: `layoutManagement.siteRole is Follower, so the writing site must give a role to ${nodes.join(', ')}`,
  };
}

export function memberProblemOf(members: readonly Member[]): Refusal | undefined {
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

export function pendingWorkOf(context: LayoutContext): Refusal | undefined {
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
