/** Repeats in a GarageNode's conditions what its cluster says about the node's drain and cycle. */
import {
  type GarageClusterResource,
  type GarageNodeResource,
  nodeAnnotations,
} from '../../../../crds/garage/index.js';
import {
  conditionOf,
  type ConditionUpdate,
  falseCondition,
  type PlanBuilder,
  trueCondition,
} from '../../../sdk/index.js';
import { DRAIN_READY } from '../cluster/drain.js';
import { TOPOLOGY } from '../cluster/layout/plan.js';
import { recordOf } from '../cluster/members.js';

const DRAIN_PREPARED = 'DrainPrepared';
const CYCLING = 'Cycling';

const CYCLE_REASONS = { Provisioning: 'SiblingProvisioning', Syncing: 'SiblingSyncing' };

export const DRAINED = trueCondition(
  DRAIN_PREPARED,
  'PreparedForDeletion',
  'other nodes hold its data',
);

export function notDrained(cause: string): ConditionUpdate {
  return falseCondition(DRAIN_PREPARED, 'Draining', `the node keeps running: ${cause}`);
}

/** Returns what the cluster says that a drain waits for. */
export function drainCauseOf(cluster: GarageClusterResource): string {
  const conditions = [DRAIN_READY, TOPOLOGY].map((type) => conditionOf(cluster, type));
  return (
    conditions.find((each) => each?.status === 'False')?.message ?? 'its cluster has yet to see it'
  );
}

export function reportDeparture(
  builder: PlanBuilder<GarageNodeResource>,
  cluster: GarageClusterResource | undefined,
): void {
  if (!cluster) return;
  const node = builder.resource;
  const { drained, cyclePhase, cycleSiblingName, cycleSiblingNodeId, cycleMessage } = {
    ...recordOf(cluster, node),
  };
  Object.assign(builder.status, { cyclePhase, cycleSiblingName, cycleSiblingNodeId });

  if (drained) builder.setCondition(DRAINED);
  else if (nodeAnnotations.drain.valueIn(node) === true || cyclePhase === 'Draining')
    builder.setCondition(notDrained(drainCauseOf(cluster)));
  else if (conditionOf(node, DRAIN_PREPARED))
    builder.markFalse(DRAIN_PREPARED, 'NotRequested', 'no drain is asked for');

  const sibling = cycleSiblingName ?? '';
  if (cyclePhase === 'Draining' && drained)
    builder.markFalse(CYCLING, 'Completed', `${sibling} has replaced it, so it can be deleted`);
  else if (cyclePhase === 'Draining')
    builder.markTrue(
      CYCLING,
      'Draining',
      `${sibling} has its data, and this node is being drained`,
    );
  else if (cyclePhase)
    builder.markTrue(
      CYCLING,
      CYCLE_REASONS[cyclePhase],
      cycleMessage ?? `${sibling} is being made`,
    );
  else if (cycleMessage) {
    if (builder.changesCondition(CYCLING, 'CycleBlocked', cycleMessage))
      builder.recordEvent('Warning', 'CycleBlocked', cycleMessage);
    builder.markFalse(CYCLING, 'CycleBlocked', cycleMessage);
  } else if (conditionOf(node, CYCLING))
    builder.markFalse(CYCLING, 'NotRequested', 'no cycle is asked for');
}
