import * as z from 'zod';
import { defineKind } from '../define-kind.js';
import type { OlderVersion } from '../family.js';
import type { Resource } from '../object.js';
import { flag, int32, int64, text } from '../schema/fields.js';
import { commonStatus } from '../schema/metadata.js';
import { invalid, type Rule } from '../schema/rules.js';
import { warnOfRefusedAnnotations } from './annotations.js';
import { bucketFields, bucketSpec, type GarageBucketSpec } from './bucket-spec.js';
import * as fields from './fields.js';
import { access, column, optional } from './fields.js';
import { BUCKET, GROUP } from './identity.js';
import { ingressNeedsService } from './inapplicable-fields.js';
import { lastOperation } from './last-operation.js';

const keyId = optional(text, "The key's id.");
const keyName = optional(text, "The key's name.");
const localAliases = z.array(z.object({ keyId, keyName, alias: optional(text, 'The alias.') }));

const routeParent = z.object({
  name: optional(text, 'The Gateway.'),
  accepted: optional(flag, 'Whether it took the route.'),
  resolvedRefs: optional(flag, 'Whether it may use the backend.'),
  ready: optional(flag, 'Whether both hold.'),
});

const bucketStatus = z.object({
  ...commonStatus,
  phase: optional(text, '`Pending`, `Creating`, `Ready`, `Failed` or `Deleting`.'),
  bucketId: optional(text, "Garage's id of the bucket. Note it before you delete with `Retain`."),
  clusterRef: optional(fields.ref, 'The GarageCluster in which the bucket was found.'),
  madeForNamespace: optional(
    flag,
    "Outside the cluster's namespace: whether the bucket was made for this one, and needs no grant.",
  ),
  globalAlias: optional(text, 'Its name in S3.'),
  createdAt: optional(text, 'When Garage made it.'),
  size: optional(text, 'What it holds, for people.'),
  objectCount: optional(int64, 'Its objects.'),
  incompleteUploads: optional(int64, 'Unfinished multipart uploads.'),
  incompleteUploadParts: optional(int64, 'Their parts.'),
  incompleteUploadBytes: optional(int64, 'Their size.'),
  quotaUsage: optional(
    z.object({
      sizeBytes: optional(int64, 'Bytes held.'),
      sizeLimit: optional(int64, 'Their limit.'),
      sizePercent: optional(int32, 'Their share of it.'),
      objectCount: optional(int64, 'Objects held.'),
      objectLimit: optional(int64, 'Their limit.'),
      objectPercent: optional(int32, 'Their share of it.'),
    }),
    'Use against the quotas.',
  ),
  websiteEnabled: optional(flag, 'Whether it is a website.'),
  websiteUrl: optional(text, 'The address of the website.'),
  websiteConfig: optional(
    z.object({
      indexDocument: optional(text, 'What a folder answers with.'),
      errorDocument: optional(text, 'What a missing object answers with.'),
    }),
    'As Garage has it.',
  ),
  websiteExposure: optional(
    z.object({
      type: optional(text, '`Ingress` or `HTTPRoute`.'),
      name: optional(text, 'Its name.'),
      hostnames: optional(z.array(text), 'The names that it routes.'),
      parents: optional(z.array(routeParent), 'What each Gateway says of the route.'),
    }),
    'What exposes the website.',
  ),
  keys: optional(
    z.array(
      z.object({ keyId, name: keyName, permissions: optional(z.object(access), 'Its rights.') }),
    ),
    'Every key with access, whoever granted it.',
  ),
  localAliases: optional(
    localAliases,
    'The local aliases in the spec, and those of keys with access.',
  ),
  lifecycleRules: optional(
    z.array(
      z.object({ id: text.describe('Its name.'), status: text.describe('Whether it acts.') }),
    ),
    'The rules that Garage last accepted.',
  ),
  lastOperation,
  lookupFailures: optional(
    int32,
    'How often in a row its lookup has timed out or met a broken entry, up to 3.',
  ),
  lifecycleDigest: optional(text, "The operator's record of those rules."),
  lifecycleReceipt: optional(text, "The operator's record of how Garage then gave them back."),
  pendingGlobalAlias: optional(text, "The operator's record of an alias that it is adding."),
  managedGlobalAlias: optional(text, "The operator's record of the alias that it added."),
  managedLocalAliases: optional(
    localAliases,
    "The operator's record of local aliases that it made.",
  ),
  managedKeyGrants: optional(z.array(text), "The operator's record of rights that it granted."),
});

export type GarageBucketStatus = z.output<typeof bucketStatus>;
export type GarageBucketResource = Resource<GarageBucketSpec, GarageBucketStatus>;

export function aliasOf({ metadata, spec }: GarageBucketResource): string {
  return spec.globalAlias?.length ? spec.globalAlias : metadata.name;
}

const usableName: Rule<GarageBucketResource> = {
  *check({ metadata, spec }) {
    const problem = !spec.globalAlias && fields.aliasProblem(metadata.name);
    if (problem) yield invalid(['metadata', 'name'], `${problem}, unless spec.globalAlias is set`);
  },
};

const oldPermission = z.object({ keyRef: text.describe('The GarageKey.'), ...access });
type OldPermission = z.output<typeof oldPermission>;

/**
 * This version refers to a key with a string, which is `namespace/name` for one in another namespace.
 */
const v1alpha1: OlderVersion = {
  apiVersion: `${GROUP}/v1alpha1`,
  spec: z.object({
    ...bucketFields,
    keyPermissions: optional(z.array(oldPermission), 'What keys may do here.'),
  }),
  upgrade: (old) => ({
    ...old,
    keyPermissions: (old.keyPermissions as OldPermission[] | undefined)?.map((permission) => {
      const [name, namespace] = permission.keyRef.split('/').reverse();
      return { ...permission, keyRef: { name, namespace } };
    }),
  }),
  downgrade(current) {
    const { bucketId, deletionPolicy, lifecycle, websiteExposure, ...old } =
      current as GarageBucketSpec;
    const keyPermissions = old.keyPermissions?.map(
      ({ keyRef: { name, namespace }, ...rights }) => ({
        ...rights,
        keyRef: namespace ? `${namespace}/${name}` : name,
      }),
    );
    return { ...old, keyPermissions };
  },
};

export const garageBucketKind = defineKind<GarageBucketResource>({
  ...BUCKET,
  shortNames: ['gb'],
  description: 'A bucket in a GarageCluster.',
  schemas: { spec: bucketSpec, status: bucketStatus },
  columns: [
    fields.CLUSTER_COLUMN,
    column('Alias', '.status.globalAlias'),
    column('Size', '.status.size'),
    column('Objects', '.status.objectCount', 'integer'),
    column('Website', '.status.websiteEnabled', 'boolean'),
    fields.PHASE_COLUMN,
  ],
  olderVersions: [v1alpha1],
  rules: [usableName, ingressNeedsService, warnOfRefusedAnnotations],
});
