import { createHash } from 'node:crypto';
import type { FieldPath } from '../constructs/child.js';
import { isRecord, valueAt } from '../crds/schema/path.js';

/** A copy of `value` that has `field` at `path`. */
export function withField<T>(value: T, [key, ...rest]: FieldPath, field: unknown): T {
  if (key === undefined) return field as T;
  return { ...value, [key]: withField(valueAt(value, [key]), rest, field) };
}

/** A hash of JSON that does not depend on the order of keys. */
export function digest(value: unknown): string {
  const canonical = JSON.stringify(value, (_key, field: unknown) =>
    isRecord(field)
      ? Object.fromEntries(Object.entries(field).sort(([a], [b]) => (a < b ? -1 : 1)))
      : field,
  );
  return createHash('sha256').update(canonical).digest('hex').slice(0, 32);
}
