import type * as z from 'zod';
import type { Violation } from './family.js';
import { fieldOf, formatPath } from './schema/annotations.js';
import { printable } from './schema/path.js';
import { prepare } from './schema/prepare.js';
import { runRules } from './schema/run-rules.js';
import { checkShape } from './schema/shape.js';

/**
 * The settings that an administrator chooses for all resources of a family, by the family's name.
 */
export type FamilySettings = Readonly<Record<string, unknown>>;

export interface CheckedSettings<T> {
  /** The settings with every default applied. They are absent if there is a violation. */
  readonly settings?: T;
  readonly violations: readonly Violation[];
}

/** Checks settings with the same steps and messages that admission uses for a resource. */
export function checkSettings<T>(schema: z.ZodType<T>, given: unknown): CheckedSettings<T> {
  const root = fieldOf(schema);
  const { value, unknownFields, issues } = prepare(root, given ?? {});
  const { malformed, issues: shapeIssues } = checkShape(root, value);
  const ruleIssues = runRules(root, 'create', { value, malformed }).filter(
    ({ cause }) => cause !== 'Warning',
  );
  const violations = [...unknownFields, ...issues, ...shapeIssues, ...ruleIssues].map(
    ({ at, message }) => ({ field: formatPath(root, at), message: printable(message), path: at }),
  );
  return { settings: violations.length === 0 ? (value as T) : undefined, violations };
}
