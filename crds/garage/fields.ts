/** The fields, rules and printer columns that several of Garage's kinds have in common. */
import { isIPv4 } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { PrinterColumn } from '../family.js';
import type { Resource } from '../object.js';
import { flag, nonEmpty, quantity, text } from '../schema/fields.js';
import { SecretKeySelector } from '../schema/kubernetes.generated.js';
import { annotations, labels } from '../schema/metadata.js';
import { valueAt, type Path } from '../schema/path.js';
import { forbidden, invalid, invariant, withRules, type Rule } from '../schema/rules.js';
import { durationToMillis, isDuration } from '../values/duration.js';
import { compareQuantities } from '../values/quantity.js';

export function optional<S extends z.ZodType>(schema: S, description: string): z.ZodOptional<S> {
  return schema.optional().describe(description);
}

/** Adds a rule to a schema. `problemOf` returns a message if the value is invalid. */
export function checked<S extends z.ZodType>(
  schema: S,
  problemOf: (self: z.output<S>) => string | false | undefined,
): S {
  return withRules(schema, {
    *check(self) {
      const message = problemOf(self);
      if (message) yield invalid([], message);
    },
  });
}

export const duration = checked(
  text,
  (self) =>
    !(isDuration(self) && durationToMillis(self) >= 1) &&
    'must be a duration above zero, such as 10s',
);

/**
 * Declares a field that may not be set. It is in the schema only so that the error can give the
 * reason.
 */
export function refused<S extends z.ZodType>(schema: S, reason: string): z.ZodOptional<S> {
  const refusing = withRules(schema, {
    check: (self, { operation, previous }) =>
      operation === 'reconcile' || isDeepStrictEqual(self, previous) ? [] : [forbidden([], reason)],
  });
  return optional(refusing, `Refused: ${reason}.`);
}

/** Refuses an update that sets, changes or removes the field at this path. */
export function fixed<T>(at: Path, why = 'delete the resource and create it again'): Rule<T> {
  return {
    reads: [at],
    check: (self, { previous }) =>
      previous === undefined || isDeepStrictEqual(valueAt(self, at), valueAt(previous, at))
        ? []
        : [invalid(at, `is immutable; ${why}`)],
  };
}

export function distinctBy<T>(what: string, idOf: (item: T) => unknown): Rule<T[]> {
  return {
    *check(items) {
      const seen = new Set<string>();
      for (const [index, item] of items.entries()) {
        const id = JSON.stringify(idOf(item));
        if (seen.has(id))
          yield {
            at: [index],
            message: `repeats the ${what} of an earlier one`,
            cause: 'Duplicate',
          };
        seen.add(id);
      }
    },
  };
}

export const size = checked(
  quantity,
  (self) => compareQuantities(self, 0) <= 0 && 'must be above zero',
);

export const timestamp = z.iso.datetime({
  offset: true,
  error: 'must be a time such as 2030-01-31T00:00:00Z',
});

export const secretKeyRef = checked(SecretKeySelector, ({ name }) => !name && 'needs a name');

export const dataKey = text.regex(/^[-._a-zA-Z0-9]+$/, 'must be letters, digits, "-", "_" and "."');

export const ref = z.object({
  name: nonEmpty.describe('Its name.'),
  namespace: optional(text, 'Its namespace, if not that of this resource.'),
});
export type Ref = z.output<typeof ref>;

const LOCAL_ONLY = 'a GarageCluster is found only on this cluster';

export const clusterRef = ref.extend({
  // This is refused in stored resources too. Ignoring it would lead to a local cluster of that name.
  kubeConfigSecretRef: optional(
    withRules(secretKeyRef, { check: () => [forbidden([], LOCAL_ONLY)] }),
    `Refused: ${LOCAL_ONLY}.`,
  ),
});

export const boundClusterRef = withRules(clusterRef, fixed([])).describe(
  'The GarageCluster. It cannot be changed.',
);

/** Refuses a reference to another namespace where no grant could allow it. */
export function namespaceLocal<R extends Resource>(...path: string[]): Rule<R> {
  const at = ['spec', ...path, 'namespace'];
  return {
    reads: [at],
    *check(self) {
      const [named, own] = [valueAt(self, at), self.metadata.namespace];
      if (named && own && named !== own) {
        yield forbidden(at, `must be empty or "${own}"; no GarageReferenceGrant changes that`);
      }
    },
  };
}

export const childMetadata = {
  labels: optional(labels, 'Further labels.'),
  annotations: optional(annotations, 'Further annotations.'),
};

export const RIGHTS = ['read', 'write', 'owner'] as const;
export type Right = (typeof RIGHTS)[number];
export type Access = Readonly<Partial<Record<Right, boolean>>>;

export const access = {
  read: flag.default(false).describe('May list and download objects.'),
  write: flag.default(false).describe('May upload and delete objects.'),
  owner: flag.default(false).describe('May configure and delete the bucket.'),
};

export const someAccess = invariant<Access>({
  message: 'at least one of read, write and owner must be true',
  holds: (self) => RIGHTS.some((right) => self[right]),
});

/**
 * Returns the reason why Garage would refuse this name for a bucket, or `false` if it would not.
 */
export function aliasProblem(name: string): string | false {
  if (!/^[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]$/.test(name)) {
    return 'must be 3 to 63 lower-case letters, digits, "-" and ".", with a letter or digit at each end';
  }
  if (isIPv4(name)) return 'must not be an IP address';
  return name.endsWith('-s3alias') && 'must not end in -s3alias';
}

export const alias = checked(text, (self) => self !== '' && aliasProblem(self));

export const bucketId = text.regex(/^([0-9a-f]{64})?$/, 'must be 64 lower-case hex digits');

export function column(
  name: string,
  jsonPath: string,
  type: PrinterColumn['type'] = 'string',
): PrinterColumn {
  return { name, type, jsonPath };
}

export const CLUSTER_COLUMN = column('Cluster', '.spec.clusterRef.name');
export const PHASE_COLUMN = column('Phase', '.status.phase');

/** Checks the name of a resource after which Services and pods are named. */
export function nameFits<R extends Resource>(max: number, applies: (self: R) => boolean): Rule<R> {
  return invariant({
    at: ['metadata', 'name'],
    message: `must start with a letter and have no dot and at most ${max} characters, as pods are named after it`,
    holds: (self) =>
      !applies(self) ||
      (/^[a-z][^.]*$/.test(self.metadata.name) && self.metadata.name.length <= max),
  });
}
