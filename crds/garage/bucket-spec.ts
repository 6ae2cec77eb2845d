import * as z from 'zod';
import { flag, int64, nonEmpty, port, positive, quantity, text } from '../schema/fields.js';
import { exactlyOneOf, invalid, invariant, transition, withRules } from '../schema/rules.js';
import { compareQuantities } from '../values/quantity.js';
import * as fields from './fields.js';
import { access, checked, childMetadata, distinctBy, optional, ref } from './fields.js';

const limit = checked(quantity, (self) => compareQuantities(self, 0) < 0 && 'must not be negative');

const quotas = z.object({
  maxSize: optional(limit, 'In bytes. Zero is a limit too.'),
  maxObjects: optional(int64.min(0), 'In objects. Zero is a limit too.'),
});

const website = z.object({
  enabled: optional(flag, 'Serves the objects to anyone, over the web API.'),
  indexDocument: text.default('index.html').describe('What a folder answers with.'),
  errorDocument: optional(text, 'What a missing object answers with.'),
});

const lifecycleRule = withRules(
  z.object({
    id: nonEmpty.describe('Names the rule.'),
    status: z.enum(['Enabled', 'Disabled']).default('Enabled').describe('Whether it acts.'),
    filter: optional(
      z.object({
        prefix: optional(text, 'How their keys start.'),
        objectSizeGreaterThan: optional(int64.min(0), 'In bytes.'),
        objectSizeLessThan: optional(int64.min(1), 'In bytes.'),
      }),
      'The objects that it acts on; all if unset.',
    ),
    expirationDays: optional(positive, 'Deletes objects of this age.'),
    expirationDate: optional(
      checked(
        fields.timestamp,
        (self) => Date.parse(self) % 86_400_000 > 0 && 'must be midnight UTC',
      ),
      'Deletes the objects from this day on.',
    ),
    abortIncompleteMultipartUploadDays: optional(positive, 'Ends unfinished uploads of this age.'),
  }),
  {
    *check({ expirationDays: days, expirationDate: date, filter = {}, ...rule }) {
      if (days && date) yield invalid(['expirationDate'], 'cannot be combined with expirationDays');
      if (!(days ?? date ?? rule.abortIncompleteMultipartUploadDays)) {
        yield invalid(
          [],
          'needs expirationDays, expirationDate or abortIncompleteMultipartUploadDays',
        );
      }
      if ((filter.objectSizeGreaterThan ?? -1) >= (filter.objectSizeLessThan ?? Infinity)) {
        yield invalid(['filter'], 'objectSizeGreaterThan must be below objectSizeLessThan');
      }
    },
  },
);
export type LifecycleRule = z.output<typeof lifecycleRule>;

const typedRef = ref.extend({
  group: optional(text, 'Its API group.'),
  kind: optional(text, 'Its kind.'),
});

const parentRef = typedRef.extend({
  sectionName: optional(text, 'The name of a listener.'),
  port: optional(port, 'The port of a listener.'),
});

const websiteExposure = withRules(
  z.object({
    hostnames: optional(z.array(nonEmpty).max(16), "The site's names; its canonical one if unset."),
    backendRef: optional(typedRef, "In place of the cluster's Service."),
    ingress: optional(
      z.object({
        ingressClassName: optional(text, 'Its class.'),
        tlsSecretName: optional(text, 'The Secret with its certificate.'),
        ...childMetadata,
      }),
      'Makes an Ingress.',
    ),
    gateway: optional(
      z.object({
        parentRefs: z.array(parentRef).min(1).describe('Its Gateways.'),
        ...childMetadata,
      }),
      'Makes an HTTPRoute.',
    ),
  }),
  exactlyOneOf('ingress', 'gateway'),
);

const localAlias = z.object({
  keyRef: nonEmpty.describe('A GarageKey in the same namespace.'),
  alias: fields.alias.min(1).describe('The name that this key knows the bucket by.'),
});

const keyPermission = withRules(
  z.object({ keyRef: ref.describe('The GarageKey.'), ...access }),
  fields.someAccess,
);

export const bucketFields = {
  clusterRef: fields.boundClusterRef,
  globalAlias: optional(fields.alias, "The bucket's name in S3; that of this resource if unset."),
  localAliases: optional(
    withRules(
      z.array(localAlias),
      distinctBy('key and alias', (each) => [each.keyRef, each.alias]),
    ),
    'Names that only one key sees.',
  ),
  quotas: optional(quotas, 'Limits on what it holds.'),
  website: optional(website, 'The bucket as a website.'),
};

export const bucketSpec = withRules(
  z.object({
    ...bucketFields,
    bucketId: optional(fields.bucketId, 'Adopts this bucket, and never creates one.'),
    deletionPolicy: z
      .enum(['Delete', 'Retain'])
      .default('Delete')
      .describe('`Delete` waits until the bucket is empty. `Retain` leaves it as it is.'),
    keyPermissions: optional(
      withRules(
        z.array(keyPermission),
        distinctBy('key', ({ keyRef }) => [keyRef.name, keyRef.namespace]),
      ),
      'What keys may do here.',
    ),
    lifecycle: optional(
      z.object({
        rules: optional(
          withRules(
            z.array(lifecycleRule),
            distinctBy('id', ({ id }) => id),
          ),
          'The rules.',
        ),
      }),
      'What Garage deletes by itself, once a day.',
    ),
    websiteExposure: optional(websiteExposure, 'Routes traffic from outside to the website.'),
  }),
  invariant({
    at: ['websiteExposure'],
    message: 'needs website.enabled',
    holds: (self) => !self.websiteExposure || self.website?.enabled === true,
  }),
  transition({
    at: ['bucketId'],
    message: 'cannot be pointed at another bucket',
    holds: (self, was) => !self.bucketId || !was.bucketId || self.bucketId === was.bucketId,
  }),
);

export type GarageBucketSpec = z.output<typeof bucketSpec>;
export type GarageBucketSpecInput = z.input<typeof bucketSpec>;
