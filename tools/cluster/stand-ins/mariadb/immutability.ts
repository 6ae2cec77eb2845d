/**
 * A stand-in for the MariaDB operator's validating webhook. `operator.ts` installs these admission
 * policies, which refuse the same updates as the real webhook.
 */
import { groupOf, kinds, type Kind } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';
import { POLICY_API_VERSION } from '../../admission-policies.js';

/** The real operator's API types mark these fields of `spec` as immutable. */
const IMMUTABLE: readonly (readonly [Kind, readonly string[]])[] = [
  [kinds.Database, ['mariaDbRef', 'characterSet', 'collate', 'name']],
  [kinds.User, ['mariaDbRef', 'name', 'host']],
  [
    kinds.Grant,
    ['mariaDbRef', 'privileges', 'database', 'table', 'username', 'host', 'grantOption'],
  ],
];

export function immutabilityPolicies(): (KubeObject & { spec: object })[] {
  return IMMUTABLE.flatMap(([kind, fields]) => {
    const name = `simulated-mariadb-${kind.plural}`;
    const common = { apiVersion: POLICY_API_VERSION, metadata: { name } };
    const updates = {
      apiGroups: [groupOf(kind.apiVersion)],
      apiVersions: ['*'],
      resources: [kind.plural],
      operations: ['UPDATE'],
    };
    const validations = fields.map((field) => ({
      expression: `object.spec.?${field}.orValue('') == oldObject.spec.?${field}.orValue('')`,
      // The real webhook has this misspelling too.
      message: `'spec.${field}' field is inmutable`,
    }));
    return [
      {
        ...common,
        kind: 'ValidatingAdmissionPolicy',
        spec: { matchConstraints: { resourceRules: [updates] }, validations },
      },
      {
        ...common,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: name, validationActions: ['Deny'] },
      },
    ];
  });
}
