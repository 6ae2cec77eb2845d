import type * as z from 'zod';
import type { Violation } from './family.js';
import { fieldOf, formatPath } from './schema/annotations.js';
import { printable } from './schema/path.js';
import { prepare } from './schema/prepare.js';
import { runRules } from './schema/run-rules.js';
import { checkShape } from './schema/shape.js';

/** What an administrator decides for all of a family's resources, by the family's name. */
export type FamilySettings = Readonly<Record<string, unknown>>;

export interface CheckedSettings<T> {
  /** With every default; absent when they are refused. */
  readonly settings?: T;
  readonly violations: readonly Violation[];
}

/** Judges settings as admission judges a resource, and in the same words. */
export function checkSettings<T>(schema: z.ZodType<T>, given: unknown): CheckedSettings<T> {
  const root = fieldOf(schema);
  const { value, unknownFields, findings } = prepare(root, given ?? {});
  const { malformed, findings: flaws } = checkShape(root, value);
  const broken = runRules(root, 'create', { value, malformed });
  const violations = [...unknownFields, ...findings, ...flaws, ...broken].map(
    ({ at, message }) => ({ field: formatPath(root, at), message: printable(message), path: at }),
  );
  return { settings: violations.length === 0 ? (value as T) : undefined, violations };
}
