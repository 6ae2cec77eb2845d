import * as kplus from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import type { Family } from '../../crds/family.js';
import { kinds } from '../../crds/kinds.js';
import { caBundleTargetsOf } from './ca-bundle-targets.js';
import { installationName, LEASE, OPERATOR, OPERATOR_LABELS as labels } from './names.js';
import { grantsOf, type NamedPermission, permissionsOf } from './permissions.js';
import type { OperatorSettings } from './settings.js';

export interface OperatorAccessProps extends OperatorSettings {
  readonly families: readonly Family[];
}

/**
 * The operator keeps stack state, its key, the webhook certificate and its lease in its namespace.
 */
const OWN_NAMESPACE_PERMISSIONS: readonly NamedPermission[] = [
  { kind: kinds.Secret, verbs: ['get', 'list', 'create', 'update', 'delete'] },
  { kind: kinds.Lease, verbs: ['create'] },
  { kind: kinds.Lease, name: LEASE, verbs: ['get', 'update'] },
];

/** The operator's service account, with what its families need and no more. */
export class OperatorAccess extends Construct {
  readonly account: kplus.ServiceAccount;

  constructor(scope: Construct, id: string, props: OperatorAccessProps) {
    super(scope, id);
    const { families, namespace, watchNamespace, clustersNamespace } = props;
    const name = installationName(watchNamespace);
    this.account = new kplus.ServiceAccount(this, 'Account', {
      metadata: { name: OPERATOR, namespace, labels },
    });

    const needed = families.flatMap(permissionsOf);
    const confined = needed.filter(({ kind }) => watchNamespace && kind.namespaced);
    this.#allowEverywhere(name, [
      ...needed.filter((permission) => !confined.includes(permission)),
      ...caBundleTargetsOf(families, name).map((target): NamedPermission => ({
        ...target,
        verbs: ['get', 'update'],
      })),
    ]);
    this.#allowIn('State', namespace, `${OPERATOR}-state`, OWN_NAMESPACE_PERMISSIONS);
    if (watchNamespace) this.#allowIn('Watched', watchNamespace, OPERATOR, confined);
    if (clustersNamespace) {
      this.#allowIn('Clusters', clustersNamespace, `${name}-clusters`, [
        { kind: kinds.Secret, verbs: ['list', 'watch'] },
      ]);
    }
  }

  #allowEverywhere(name: string, permissions: readonly NamedPermission[]): void {
    const metadata = { name, labels };
    const role = new kplus.ClusterRole(this, 'ClusterRole', { metadata });
    for (const { verbs, ...resource } of grantsOf(permissions)) {
      role.allow([...verbs], { asApiResource: () => resource, asNonApiResource: () => undefined });
    }
    new kplus.ClusterRoleBinding(role, 'Binding', { metadata, role }).addSubjects(this.account);
  }

  #allowIn(
    id: string,
    namespace: string,
    name: string,
    permissions: readonly NamedPermission[],
  ): void {
    const metadata = { name, namespace, labels };
    const role = new kplus.Role(this, id, { metadata });
    for (const { verbs, ...resource } of grantsOf(permissions)) role.allow([...verbs], resource);
    new kplus.RoleBinding(role, 'Binding', { metadata, role }).addSubjects(this.account);
  }
}
