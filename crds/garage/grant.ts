import * as z from 'zod';
import { defineKind } from '../define-kind.js';
import type { Resource } from '../object.js';
import { nonEmpty, text } from '../schema/fields.js';
import { LabelSelector } from '../schema/kubernetes.generated.js';
import { commonStatus } from '../schema/metadata.js';
import { invariant, warning, withRules } from '../schema/rules.js';
import { column, optional } from './fields.js';
import { GRANT } from './identity.js';
import { checkExpressions } from './selectors.js';

const namespaceSelector = withRules(LabelSelector, {
  *check({ matchLabels = {}, matchExpressions = [] }) {
    if (Object.keys(matchLabels).length + matchExpressions.length === 0) {
      yield warning([], 'is empty, and so lets in every namespace');
    }
    yield* checkExpressions({ matchExpressions });
  },
});

const source = withRules(
  z.object({
    kind: z
      .enum(['GarageKey', 'GarageBucket', 'GarageAdminToken'])
      .describe('The kind that refers.'),
    namespace: optional(nonEmpty, 'Its namespace.'),
    namespaceSelector: optional(namespaceSelector, 'Its namespaces, by their labels.'),
  }),
  invariant({
    cel: 'has(self.__namespace__) != has(self.namespaceSelector)',
    message: 'exactly one of namespace or namespaceSelector must be set',
    reads: [],
    holds: (self) => (self.namespace === undefined) !== (self.namespaceSelector === undefined),
  }),
);

const target = z.object({
  kind: z.enum(['GarageCluster', 'GarageBucket', 'GarageKey']).describe('The kind referred to.'),
  name: optional(
    nonEmpty,
    'Its name; any if unset. A bucket without a GarageBucket is named by its alias or id.',
  ),
});

const grantSpec = z.object({
  from: z.array(source).min(1).describe('Who may refer to this namespace.'),
  to: optional(z.array(target), 'What they may refer to; every cluster and bucket if unset.'),
});

const user = z.object({
  kind: optional(text, 'Its kind.'),
  namespace: optional(text, 'Its namespace.'),
  name: optional(text, 'Its name.'),
});

const grantStatus = z.object({
  ...commonStatus,
  inUseBy: optional(z.array(user), 'The resources whose references it allows.'),
});

export type GarageReferenceGrantSpec = z.output<typeof grantSpec>;
export type GarageReferenceGrantResource = Resource<
  GarageReferenceGrantSpec,
  z.output<typeof grantStatus>
>;

export const garageReferenceGrantKind = defineKind<GarageReferenceGrantResource>({
  ...GRANT,
  shortNames: ['grg'],
  description: 'Lets buckets and keys of other namespaces refer to resources in this one.',
  schemas: { spec: grantSpec, status: grantStatus },
  columns: [column('InUse', ".status.conditions[?(@.type=='InUse')].status")],
});
