import type { Condition, Resource, ResourceStatus } from '../../crds/object.js';
import { conditionOf, fails, type Finding, holds, type Plan } from '../controller.js';

/** The loop's own condition. */
export const RECONCILED = 'Reconciled';
export const PAUSED = 'Paused';

const READY = 'Ready';
const LONGEST_MESSAGE = 4096;

/** The status that a plan leads to, with `Ready` recomputed. Times move only on a transition. */
export function nextStatus(
  resource: Resource,
  plan: Pick<Plan, 'conditions' | 'status'>,
  readiness: readonly string[],
  now: Date,
): ResourceStatus {
  const observedGeneration = resource.metadata.generation;
  const conditions = new Map(resource.status?.conditions?.map((each) => [each.type, each]));
  const set = ({ type, status, reason, message }: Finding): void => {
    const before = conditionOf(resource, type);
    conditions.set(type, {
      type,
      status,
      reason,
      message: Array.from(message).slice(0, LONGEST_MESSAGE).join(''),
      observedGeneration,
      lastTransitionTime: before?.status === status ? before.lastTransitionTime : timestamp(now),
    });
  };
  plan.conditions.forEach(set);
  set(readyOf(conditions, readiness));
  const status = { ...resource.status, ...plan.status };
  return { ...status, observedGeneration, conditions: [...conditions.values()] };
}

/** Kubernetes keeps whole seconds. */
export function timestamp(date: Date): string {
  return date.toISOString().replace(/\.\d+Z$/, 'Z');
}

function readyOf(conditions: Map<string, Condition>, readiness: readonly string[]): Finding {
  const failing = [RECONCILED, ...readiness]
    .map((type) => conditions.get(type))
    .find((each) => each && each.status !== 'True' && each.reason !== PAUSED);
  if (failing) return fails(READY, 'NotAllReady', `${failing.type}: ${failing.message}`);
  const pending = readiness.filter((type) => !conditions.has(type));
  return pending.length > 0
    ? fails(READY, 'NotAllReady', `waiting for ${pending.join(', ')}`)
    : holds(READY, 'AllReady', 'every condition holds');
}
