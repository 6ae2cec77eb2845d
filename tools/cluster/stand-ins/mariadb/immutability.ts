// STAND-IN for the MariaDB operator's validating webhook.
import { groupOf, kinds, type Kind } from '../../../../crds/kinds.js';
import type { KubeObject } from '../../../../crds/object.js';

/** The fields of `spec` that the real operator's API types mark as immutable. */
const IMMUTABLE: readonly (readonly [Kind, readonly string[]])[] = [
  [kinds.Database, ['mariaDbRef', 'characterSet', 'collate', 'name']],
  [kinds.User, ['mariaDbRef', 'name', 'host']],
  [
    kinds.Grant,
    ['mariaDbRef', 'privileges', 'database', 'table', 'username', 'host', 'grantOption'],
  ],
];

/** Admission policies that refuse the updates that the real webhook refuses. */
export function immutabilityPolicies(): (KubeObject & { spec: object })[] {
  return IMMUTABLE.flatMap(([kind, fields]) => {
    const name = `simulated-mariadb-${kind.plural}`;
    const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name } };
    const updates = {
      apiGroups: [groupOf(kind.apiVersion)],
      apiVersions: ['*'],
      resources: [kind.plural],
      operations: ['UPDATE'],
    };
    const validations = fields.map((field) => ({
      expression: `object.spec.?${field}.orValue('') == oldObject.spec.?${field}.orValue('')`,
      // Spelt as the real webhook spells it.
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
