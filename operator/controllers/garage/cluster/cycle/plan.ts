/**
 * Replaces a storage node that is annotated `cycle` by a fresh one, which joins and receives its data
 * before the old one drains. One node is cycled at a time, and its phase is kept in its entry of
 * `status.members`. From the phase `Draining` on, the old node leaves like any other.
 */
import { NEVER_PRUNED } from '../../../../../constructs/child.js';
import { labelsOf } from '../../../../../constructs/garage/names.js';
import {
  isAuto,
  type MemberStatus,
  NODE,
  nodeAnnotations,
} from '../../../../../crds/garage/index.js';
import type { KubeObject } from '../../../../../crds/object.js';
import { action, failureOf } from '../../common.js';
import { type LayoutContext, type Member, recordOf } from '../members.js';
import { verifyLayout } from '../verification/layout.js';
import { freshCopyOf, markReplacements } from './auto-nodes.js';
import { generationOf, generationsOf, nextNameOf, nodeNamesOf } from './names.js';
import { refusalToCycle } from './refusals.js';

export type CycleStatus = Pick<MemberStatus, Extract<keyof MemberStatus, `cycle${string}`>>;

export function cycleStatusOf(record: MemberStatus | undefined): CycleStatus {
  const { cyclePhase, cycleSiblingName, cycleSiblingNodeId, cycleMessage, cycleEvidence } = {
    ...record,
  };
  return { cyclePhase, cycleSiblingName, cycleSiblingNodeId, cycleMessage, cycleEvidence };
}

/** Returns the state of each node whose cycle is asked for or under way, by its name. */
export function planCycles(
  context: LayoutContext,
  claims: readonly KubeObject[],
): Map<string, CycleStatus> {
  const { builder, cluster, members } = context;
  builder.actions.push(...markReplacements(members, claims));
  const requested = members.filter((member) => isRequested(context, member));
  const usedNames = [...members.map(({ name }) => name), ...nodeNamesOf(claims)];
  const cycles = new Map<string, CycleStatus>();
  let running = requested.find(
    ({ node, drained }) => !drained && recordOf(cluster, node)?.cyclePhase,
  );
  for (const member of requested) {
    const stored = cycleStatusOf(recordOf(cluster, member.node));
    if (stored.cyclePhase) {
      cycles.set(member.name, advance(context, member, stored));
      continue;
    }
    const cycleSiblingName =
      existingSiblingOf(context, member)?.name ?? nextNameOf(member.name, usedNames);
    const cycleMessage =
      refusalToCycle(context, member, cycleSiblingName) ??
      (running && `the cycle of ${running.name} must end first`);
    if (!cycleMessage) running = member;
    const started = { cyclePhase: 'Provisioning', cycleSiblingName } as const;
    cycles.set(member.name, cycleMessage ? { cycleMessage } : started);
  }
  return cycles;
}

function isAutoNode({ builder, cluster }: LayoutContext, { name }: Member): boolean {
  return isAuto(cluster.spec, 'storage') && builder.live(NODE, name) !== undefined;
}

/** A sibling outlives the status that names it, as after a restore from backup. */
function existingSiblingOf({ members }: LayoutContext, { name }: Member): Member | undefined {
  const staying = members.filter(({ node }) => !node.metadata.deletionTimestamp);
  const names = staying.map((member) => member.name);
  const newest = generationsOf(name, names).at(-1) ?? name;
  return generationOf(newest) > generationOf(name)
    ? staying.find((member) => member.name === newest)
    : undefined;
}

/**
 * Removing the annotation cancels a cycle until the old node drains. An `Auto` tier has one node for
 * each ordinal, so there the cycle goes on as soon as the sibling has a role.
 */
function isRequested(context: LayoutContext, member: Member): boolean {
  const { cluster } = context;
  if (nodeAnnotations.cycle.valueIn(member.node)) return true;
  if (recordOf(cluster, member.node)?.cyclePhase === 'Draining') return true;
  return (
    isAutoNode(context, member) &&
    !member.node.metadata.deletionTimestamp &&
    existingSiblingOf(context, member)?.role !== undefined
  );
}

function advance(context: LayoutContext, member: Member, stored: CycleStatus): CycleStatus {
  if (stored.cyclePhase === 'Draining') return stored;
  const { cycleSiblingName = '' } = stored;
  const sibling = context.members.find(({ name }) => name === cycleSiblingName);
  if (!sibling?.role || sibling.leaving) {
    const failure = sibling ? undefined : createSibling(context, member, cycleSiblingName);
    const cycleMessage = failure ?? `${cycleSiblingName} has yet to start and join`;
    return { cyclePhase: 'Provisioning', cycleSiblingName, cycleMessage };
  }
  const names = { cycleSiblingName, cycleSiblingNodeId: sibling.id };
  const { evidence, message, fault } = verifyLayout(context, sibling.id, stored.cycleEvidence);
  return evidence?.phase === 'Verified'
    ? { cyclePhase: 'Draining', ...names }
    : { cyclePhase: 'Syncing', ...names, cycleMessage: fault ?? message, cycleEvidence: evidence };
}

/**
 * The sibling of an `Auto` node is a child of the cluster, which `../children.ts` writes. That of any
 * other node belongs to the user as the original does, so it is only created. Returns the error of
 * the last attempt.
 */
function createSibling(context: LayoutContext, member: Member, name: string): string | undefined {
  if (isAutoNode(context, member)) return undefined;
  const { builder, cluster, results } = context;
  const { apiVersion, kind, spec } = freshCopyOf(member.node, name);
  const metadata = {
    name,
    namespace: cluster.metadata.namespace,
    labels: labelsOf(cluster.metadata.name, 'storage'),
    annotations: NEVER_PRUNED,
  };
  const create = action(`create ${name}`, (client) =>
    client.create(NODE, { apiVersion, kind, metadata, spec }),
  );
  builder.actions.push(create);
  return failureOf([create], results);
}
