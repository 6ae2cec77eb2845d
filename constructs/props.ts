/**
 * Checks a construct's props when it is made. A program in plain JavaScript has no compiler to do
 * that, and a type cannot say that a size must be at least 1Mi.
 */
import type { Construct } from 'constructs';
import type * as z from 'zod';
import { fieldOf, formatPath } from '../crds/schema/annotations.js';
import { checkShape } from '../crds/schema/shape.js';
import { checkSettings } from '../crds/settings.js';
import { AdmissionError } from './admit.js';

/** Names a construct in an error, as in `ImageCache "glance/cache"`, before the construct exists. */
export function subjectOf(type: { readonly name: string }, scope: Construct, id: string): string {
  return `${type.name} "${[scope.node.path, id].filter(Boolean).join('/')}"`;
}

/**
 * Admits props that are plain data, and returns them with their defaults.
 * @param at The path of the props in a resource, if they stand for one of its fields.
 * @throws AdmissionError with every violation.
 */
export function admitProps<T>(subject: string, schema: z.ZodType<T>, props: unknown, at = ''): T {
  const { settings, violations } = checkSettings(schema, props);
  if (settings) return settings;
  throw new AdmissionError(
    subject,
    violations.map(({ field, message }) => ({
      field: [at, field].filter(Boolean).join('.'),
      message,
    })),
  );
}

/**
 * Checks the shape of the props that `schema` lists, which may be other constructs.
 * @throws AdmissionError with every violation.
 */
export function checkProps(subject: string, schema: z.ZodType, props: unknown): void {
  const root = fieldOf(schema);
  const violations = checkShape(root, props ?? {}).issues.map(({ at, message }) => ({
    field: formatPath(root, at),
    message,
  }));
  if (violations.length > 0) throw new AdmissionError(subject, violations);
}
