/** Sums up a cluster's node-local pools in the condition `NodeLocalPoolsReady`. */
import {
  type GarageNodeResource,
  NODE,
  type NodeLocalPool,
} from '../../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../../sdk/index.js';
import type { PoolHosts } from './hosts.js';

export const POOLS_READY = 'NodeLocalPoolsReady';

const MAX_LISTED = 5;

export interface PoolProblem {
  readonly reason: (typeof FAULTS | typeof WAITS)[number];
  readonly message: string;
}

/** The condition has the first of these reasons that applies. Only a person can end a fault. */
const FAULTS = [
  'HostPathsNotAllowed',
  'TooManyNodes',
  'NodesUnreadable',
  'NodeInTwoPools',
  'RoleWithoutNode',
  'WaitingForMembers',
] as const;
const WAITS = ['Surveying', 'Draining', 'WaitingForPreviousPool', 'MembersNotReady'] as const;

interface PoolState {
  readonly pools: readonly NodeLocalPool[];
  readonly poolHosts?: PoolHosts;
  readonly existing: readonly GarageNodeResource[];
  /** The names of the GarageNodes that the pools ask for. */
  readonly wanted: readonly string[];
  readonly problems: readonly PoolProblem[];
}

export function reportPools(builder: PlanBuilder, state: PoolState): boolean {
  const problems = [
    ...state.problems,
    ...selectionProblemsOf(state),
    ...nodeProblemsOf(builder, state),
  ];
  const reason = [...FAULTS, ...WAITS].find((each) =>
    problems.some((problem) => problem.reason === each),
  );
  if (!reason) {
    return state.pools.length > 0
      ? builder.markTrue(POOLS_READY, 'AllReady', 'every selected Node is in the layout')
      : builder.markTrue(POOLS_READY, 'NoPools', 'the cluster has no node-local pool');
  }
  // The Nodes are listed anew after every restart of the operator, which is no news.
  const stored = conditionOf(builder.resource, POOLS_READY);
  if (reason === 'Surveying' && stored?.observedGeneration === builder.resource.metadata.generation)
    return false;
  const message = problems
    .filter((problem) => problem.reason === reason)
    .slice(0, MAX_LISTED)
    .map((problem) => problem.message)
    .join('; ');
  return FAULTS.some((fault) => fault === reason)
    ? builder.warn(POOLS_READY, reason, message)
    : builder.markFalse(POOLS_READY, reason, message);
}

function selectionProblemsOf({ pools, poolHosts = {} }: PoolState): PoolProblem[] {
  const { selected, error } = poolHosts;
  if (error) return [{ reason: 'NodesUnreadable', message: `Nodes cannot be listed: ${error}` }];
  if (pools.length > 0 && !selected)
    return [{ reason: 'Surveying', message: 'the Nodes are being listed' }];
  return pools
    .filter(({ name }) => selected?.get(name)?.length === 0)
    .map(({ name }) => ({
      reason: 'WaitingForMembers',
      message: `the selector of ${name} matches no Node; the pool keeps any nodes that it has until it is removed from the spec`,
    }));
}

function nodeProblemsOf(builder: PlanBuilder, { existing, wanted }: PoolState): PoolProblem[] {
  const leaving = existing
    .map(({ metadata }) => metadata.name)
    .filter((name) => !wanted.includes(name) && builder.live(NODE, name))
    .map((name): PoolProblem => {
      const message = `${name} runs until it is drained; see StorageTopologyReady`;
      return { reason: 'Draining', message };
    });
  const unready = wanted.flatMap((name): PoolProblem | [] => {
    const node = existing.find(({ metadata }) => metadata.name === name);
    const ready = node && conditionOf(node, 'Ready');
    if (ready?.status === 'True') return [];
    return {
      reason: 'MembersNotReady',
      message: `${name}: ${ready?.message ?? 'it is being made'}`,
    };
  });
  return [...leaving, ...unready];
}
