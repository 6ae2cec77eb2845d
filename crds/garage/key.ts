import * as z from 'zod';
import { defineKind } from '../define-kind.js';
import type { Resource } from '../object.js';
import { flag, text } from '../schema/fields.js';
import { commonStatus } from '../schema/metadata.js';
import { invalid, invariant, warning, withRules } from '../schema/rules.js';
import { warnOfRefusedAnnotations } from './annotations.js';
import * as fields from './fields.js';
import { access, column, dataKey, optional, ref, someAccess } from './fields.js';
import { KEY } from './identity.js';
import { secretTemplate } from './key-secret.js';

const bucketPermission = withRules(
  z.object({
    bucketRef: optional(ref, 'A GarageBucket.'),
    bucketId: optional(fields.bucketId.min(1), 'A bucket, by its id.'),
    globalAlias: optional(fields.alias.min(1), 'A bucket, by its name in S3.'),
    ...access,
  }),
  invariant({
    cel: '[has(self.bucketRef), has(self.bucketId), has(self.globalAlias)].exists_one(x, x)',
    message: 'exactly one of bucketRef, bucketId or globalAlias must be set',
    reads: [],
    holds: (self) =>
      [self.bucketRef, self.bucketId, self.globalAlias].filter((x) => x !== undefined).length === 1,
  }),
  someAccess,
);
export type BucketPermission = z.output<typeof bucketPermission>;

const importKey = withRules(
  z.object({
    secretRef: optional(
      ref,
      'A Secret in the same namespace, with the annotation `glance-operator/importable: "true"`.',
    ),
    accessKeyIdKey: optional(dataKey, 'Its key of the id; `access-key-id` if unset.'),
    secretAccessKeyKey: optional(dataKey, 'Its key of the secret; `secret-access-key` if unset.'),
    accessKeyId: optional(
      text.regex(/^[A-Za-z0-9._-]{8,}$/, 'must be 8 or more letters, digits, ".", "_" and "-"'),
      'The id, in place of `secretRef`.',
    ),
    secretAccessKey: optional(
      text.regex(/^[!-~]{16,}$/, 'must be 16 or more printable ASCII characters, with no space'),
      'The secret, in place of `secretRef`.',
    ),
  }),
  {
    *check({ secretRef, accessKeyId, secretAccessKey }) {
      const inline = [accessKeyId, secretAccessKey].filter(Boolean).length;
      if (inline !== (secretRef ? 0 : 2)) {
        yield invalid([], 'needs either secretRef, or both accessKeyId and secretAccessKey');
      } else if (!secretRef) {
        yield warning(
          ['secretAccessKey'],
          'is visible to all who read GarageKeys; prefer secretRef',
        );
      }
    },
  },
);

const permissions = z.object({
  createBucket: flag.default(false).describe('May create buckets over S3.'),
});

const keySpec = withRules(
  z.object({
    clusterRef: fields.boundClusterRef,
    name: optional(text, 'Its name in Garage. If unset, a new key gets that of this resource.'),
    importKey: optional(
      importKey,
      'Existing credentials, which stay in Garage when this resource is deleted. It cannot be changed.',
    ),
    secretTemplate: optional(secretTemplate, 'The Secret that gets the credentials.'),
    bucketPermissions: optional(
      withRules(
        z.array(bucketPermission).max(100),
        fields.distinctBy('bucket', ({ bucketRef, bucketId, globalAlias }) => [
          bucketRef?.name,
          bucketRef?.namespace,
          bucketId,
          globalAlias,
        ]),
      ),
      'What it may do in single buckets.',
    ),
    allBuckets: optional(
      withRules(z.object(access), someAccess),
      'What it may do in every bucket that its namespace may use.',
    ),
    permissions: optional(permissions, 'What it may do besides.'),
    expiresAt: optional(fields.timestamp, 'When Garage stops accepting it.'),
    neverExpires: optional(
      flag,
      "Removes an imported key's expiry. A generated key has none anyway.",
    ),
  }),
  invariant({
    at: ['expiresAt'],
    message: 'cannot be combined with neverExpires',
    holds: ({ expiresAt, neverExpires }) => !(expiresAt && neverExpires),
  }),
  fields.fixed(['importKey']),
);

const keyStatus = z.object({
  ...commonStatus,
  phase: optional(text, '`Pending`, `Creating`, `Ready`, `Expired`, `Failed` or `Deleting`.'),
  keyId: optional(text, 'Its id.'),
  accessKeyId: optional(text, 'The same id.'),
  clusterRef: optional(ref, 'The GarageCluster in which the key was found.'),
  imported: optional(flag, 'Whether the key came from `importKey`, and so outlives this resource.'),
  exposed: optional(flag, 'On a handle: whether others may be able to compute this generated key.'),
  createdAt: optional(text, 'When Garage got it.'),
  expiresAt: optional(text, 'When it expires.'),
  secretRef: optional(ref, 'The Secret with its credentials.'),
  clusterWide: optional(flag, 'Whether `allBuckets` is in force.'),
  permissions: optional(permissions, 'As Garage has them.'),
  buckets: optional(
    z.array(
      z.object({
        bucketId: optional(text, 'Its id.'),
        globalAlias: optional(text, 'Its name in S3.'),
        localAlias: optional(text, 'Its name for this key.'),
        ...access,
      }),
    ),
    'Every bucket that it has access to, whoever granted it.',
  ),
  managedBucketGrants: optional(z.array(text), "The operator's record of rights that it granted."),
  managedCreateBucket: optional(flag, 'Whether the operator granted `createBucket`.'),
});

export type GarageKeySpecInput = z.input<typeof keySpec>;
export type GarageKeyResource = Resource<z.output<typeof keySpec>, z.output<typeof keyStatus>>;

export const garageKeyKind = defineKind<GarageKeyResource>({
  ...KEY,
  shortNames: ['gk'],
  description: 'An S3 access key in a GarageCluster, and the Secret that holds it.',
  schemas: { spec: keySpec, status: keyStatus },
  columns: [
    fields.CLUSTER_COLUMN,
    column('AccessKeyID', '.status.accessKeyId'),
    fields.PHASE_COLUMN,
    column('ClusterWide', '.status.clusterWide', 'boolean'),
  ],
  rules: [
    fields.namespaceLocal('importKey', 'secretRef'),
    invariant({
      at: ['spec', 'secretTemplate', 'name'],
      message: 'must name another Secret than importKey.secretRef, which stays yours',
      holds: ({ metadata, spec }) =>
        spec.importKey?.secretRef?.name !== (spec.secretTemplate?.name ?? metadata.name),
    }),
    warnOfRefusedAnnotations,
  ],
});
