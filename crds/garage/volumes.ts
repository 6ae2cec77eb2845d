/**
 * The schemas of the volumes of a tier and of a GarageNode, and the rules that refuse an edit which
 * would need a new claim.
 */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { dnsName, flag, nonEmpty, text } from '../schema/fields.js';
import { LabelSelector, PersistentVolumeClaimSpec } from '../schema/kubernetes.generated.js';
import type { Path } from '../schema/path.js';
import { forbidden, invalid, warning, withRules, type FieldIssue } from '../schema/rules.js';
import { compareQuantities } from '../values/quantity.js';
import { checked, childMetadata, distinctBy, optional, refused, size } from './fields.js';
import { MAX_DISKS } from './identity.js';

const volumeType = z.enum(['PersistentVolumeClaim', 'EmptyDir']);
const TYPE_DESCRIPTION = 'An `EmptyDir` loses its content with its pod.';

const SAME_CONTENT_MESSAGE = 'a copy of one volume would give every node the same content';

const groupSource = z.object({
  apiGroup: checked(
    nonEmpty,
    (group) => group === 'core' && `must not be core: ${SAME_CONTENT_MESSAGE}`,
  ).describe('The API group of a volume populator.'),
  kind: nonEmpty.describe('Its kind.'),
  name: nonEmpty.describe('Its name.'),
  namespace: refused(text, 'the source must be in the same namespace'),
});

const claimFields = {
  size: optional(
    size,
    'The size of the claim, which can only grow, or the limit of an `EmptyDir`.',
  ),
  storageClassName: optional(text, 'The class of a new claim.'),
  volumeAttributesClassName: optional(dnsName.max(253), 'It can be changed, but not removed.'),
  accessModes: optional(z.array(text), 'Those of a new claim; `ReadWriteOnce` if unset.'),
  selector: optional(LabelSelector, 'Chooses among existing PersistentVolumes.'),
  dataSourceRef: optional(groupSource, 'Restores a new claim. It cannot be changed.'),
  ...childMetadata,
};

const mountPath = text.regex(/^\//, 'must be an absolute path');

const anyVolume = z.object({
  type: optional(volumeType, TYPE_DESCRIPTION),
  ...claimFields,
  existingClaim: optional(text, 'A claim of yours, which the operator never changes.'),
  path: optional(mountPath, 'In `dataPaths`: where it is mounted.'),
  capacity: optional(size, 'In `dataPaths`: how much Garage may put on it; `size` if unset.'),
  readOnly: optional(flag, 'In `dataPaths`: Garage writes no new blocks to it.'),
});
export type Volume = z.output<typeof anyVolume>;

const CLAIM_ONLY = [
  'storageClassName',
  'volumeAttributesClassName',
  'accessModes',
  'selector',
  'dataSourceRef',
  'labels',
  'annotations',
  'existingClaim',
] as const satisfies (keyof Volume)[];

const noConflictingFields = {
  *check(self: Volume): Iterable<FieldIssue> {
    const refuse = (fields: readonly (keyof Volume)[], other: string): FieldIssue[] =>
      fields
        .filter((field) => self[field] !== undefined)
        .map((field) => forbidden([field], `cannot be combined with ${other}`));
    if (self.type === 'EmptyDir') yield* refuse(CLAIM_ONLY, 'type EmptyDir');
    else if (self.existingClaim) {
      yield* refuse(['volumeAttributesClassName', 'dataSourceRef'], 'existingClaim');
    } else if (self.selector) yield* refuse(['dataSourceRef'], 'selector');
  },
};

export const nodeVolume = withRules(anyVolume, noConflictingFields, {
  check: ({ type, size, existingClaim }) =>
    type === 'EmptyDir' || size || existingClaim
      ? []
      : [invalid([], 'needs a size, an existingClaim or type EmptyDir')],
});

const template = z.object({
  type: volumeType.default('PersistentVolumeClaim').describe(TYPE_DESCRIPTION),
  ...claimFields,
  dataSourceRef: optional(
    checked(
      groupSource,
      ({ kind }) => kind === 'VolumeSnapshot' && `must be a group source: ${SAME_CONTENT_MESSAGE}`,
    ),
    'Restores the new claims of all nodes. It cannot be changed.',
  ),
  volumeClaimTemplateSpec: refused(PersistentVolumeClaimSpec, 'use the fields beside it'),
});

const disk = withRules(
  z.object({
    path: mountPath.describe('Where it is mounted.'),
    capacity: optional(size, 'How much Garage may put on it; `volume.size` if unset.'),
    readOnly: optional(flag, 'Garage writes no new blocks to it.'),
    volume: optional(
      withRules(template, noConflictingFields),
      'Its claim; as large as `capacity` if unset.',
    ),
  }),
  {
    check: ({ capacity, volume, readOnly }) =>
      (capacity ?? volume?.size ?? readOnly)
        ? []
        : [invalid(['capacity'], 'is required of a writable path')],
  },
);

export const tierVolume = withRules(
  template.extend({
    paths: optional(
      withRules(
        z.array(disk).max(MAX_DISKS),
        distinctBy('path', ({ path }) => path),
      ),
      'For `storage.data`: several disks in place of one.',
    ),
  }),
  noConflictingFields,
  {
    *check({ paths = [], type, dataSourceRef, volumeAttributesClassName }) {
      if (paths.length === 0) return;
      if (type === 'EmptyDir') yield forbidden(['paths'], 'cannot be combined with type EmptyDir');
      if (dataSourceRef) yield forbidden(['dataSourceRef'], 'belongs on each paths[].volume');
      if (volumeAttributesClassName) {
        yield warning(['volumeAttributesClassName'], 'is not inherited; set paths[].volume');
      }
    },
  },
);
export type TierVolume = z.output<typeof tierVolume>;

const IMMUTABLE_FIELDS = [
  'storageClassName',
  'selector',
  'accessModes',
  'existingClaim',
  'path',
] as const;

/** Refuses each change to a volume that cannot be made to its existing claim. */
export function* unsafeChanges(
  at: Path,
  current: Volume = {},
  previous: Volume = {},
): Iterable<FieldIssue> {
  const immutableMessage =
    'is immutable, since a claim is never replaced; see docs/garage.md#changing-a-volume-template';
  for (const field of [...IMMUTABLE_FIELDS, 'dataSourceRef'] as const) {
    if (!isDeepStrictEqual(current[field], previous[field]))
      yield invalid([...at, field], immutableMessage);
  }
  if ((current.type === 'EmptyDir') !== (previous.type === 'EmptyDir')) {
    yield invalid([...at, 'type'], immutableMessage);
  }
  if (
    previous.size &&
    current.type !== 'EmptyDir' &&
    compareQuantities(current.size ?? 0, previous.size) < 0
  ) {
    yield invalid([...at, 'size'], `can only grow, and was ${previous.size}`);
  }
  if (previous.volumeAttributesClassName && !current.volumeAttributesClassName) {
    yield invalid([...at, 'volumeAttributesClassName'], 'can be changed, but not removed');
  }
}

/** Like {@link unsafeChanges}, for a list of disks. */
export function* unsafeDiskChanges(
  at: Path,
  current: readonly Volume[] = [],
  previous: readonly Volume[] = [],
): Iterable<FieldIssue> {
  if (current.length !== previous.length)
    yield invalid(at, 'disks cannot be added to or taken from a node');
  else
    for (const [i, volume] of current.entries())
      yield* unsafeChanges([...at, i], volume, previous[i]);
}

/** The volumes of `data.paths`, as a GarageNode has them. */
export function disksOf(data: TierVolume | undefined): Volume[] {
  const { storageClassName, accessModes, selector, labels, annotations } = { ...data };
  return (data?.paths ?? []).map(({ path, readOnly, capacity, volume }) => {
    const { volumeClaimTemplateSpec, ...own } = { ...volume };
    if (own.type === 'EmptyDir') return { ...own, capacity, path, readOnly };
    return {
      storageClassName,
      accessModes,
      // A claim that is restored from a source cannot also select an existing volume.
      selector: own.dataSourceRef ? undefined : selector,
      ...own,
      labels: labels ? { ...labels, ...own.labels } : own.labels,
      annotations: annotations ? { ...annotations, ...own.annotations } : own.annotations,
      size: own.size ?? capacity ?? data?.size,
      capacity: own.size === undefined ? undefined : capacity,
      path,
      readOnly,
    };
  });
}
