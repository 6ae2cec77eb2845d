import { createHash } from 'node:crypto';
import type { FieldPath } from '../constructs/child.js';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldAt(value: unknown, path: FieldPath): unknown {
  return path.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
}

/** A copy of `value` that has `field` at `path`. */
export function withField<T>(value: T, [key, ...rest]: FieldPath, field: unknown): T {
  if (key === undefined) return field as T;
  return { ...value, [key]: withField(fieldAt(value, [key]), rest, field) };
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
