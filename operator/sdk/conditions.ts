import type { Violation } from '../../crds/family.js';
import type { Condition, Resource } from '../../crds/object.js';

/** The one condition that the loop sets itself. It says whether the cluster matches the plan. */
export const RECONCILED = 'Reconciled';

/** A condition as a plan gives it. The loop adds the time and the generation. */
export interface ConditionUpdate extends Pick<Condition, 'type' | 'status' | 'reason' | 'message'> {
  /** Whether it is False only until the plan's actions have run. This is not stored. */
  readonly awaitsActions?: boolean;
}

export function trueCondition(type: string, reason: string, message: string): ConditionUpdate {
  return { type, status: 'True', reason, message };
}

export function falseCondition(type: string, reason: string, message: string): ConditionUpdate {
  return { type, status: 'False', reason, message };
}

export function unknownCondition(type: string, reason: string, message: string): ConditionUpdate {
  return { type, status: 'Unknown', reason, message };
}

export const INVALID_SPEC = 'InvalidSpec';

/** The condition of a stored resource that admission refuses. */
export function invalidSpec(violations: readonly Violation[]): ConditionUpdate {
  const causes = violations.map(({ field, message }) => `${field}: ${message}`);
  return falseCondition(RECONCILED, INVALID_SPEC, causes.join('; '));
}

export function conditionOf(resource: Resource, type: string): Condition | undefined {
  return resource.status?.conditions?.find((condition) => condition.type === type);
}

const LONGEST_MESSAGE = 4096;

/** A condition's message as it is stored, which is what a new message must be compared with. */
export function truncateMessage(message: string): string {
  // A character takes two code units at most, and must not be cut in half.
  return Array.from(message.slice(0, 2 * LONGEST_MESSAGE))
    .slice(0, LONGEST_MESSAGE)
    .join('');
}
