/**
 * Lists the objects into which the operator writes its CA bundle. The certificate rotator updates
 * them, and `OperatorAccess` grants it the right to do so.
 */
import type { Family } from '../../crds/family.js';
import { clusterKind, definitionName, type Kind, kinds } from '../../crds/kinds.js';
import type { KubeObject } from '../../crds/object.js';
import type { WebhookClientConfig } from '../../crds/webhook-configurations.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';

const CONFIGURATIONS = [
  clusterKind(ADMISSION, 'MutatingWebhookConfiguration', 'mutatingwebhookconfigurations'),
  clusterKind(ADMISSION, 'ValidatingWebhookConfiguration', 'validatingwebhookconfigurations'),
];

/**
 * An object that makes the API server call the operator, and so needs the operator's `caBundle`.
 */
export interface CaBundleTarget {
  readonly kind: Kind;
  readonly name: string;
}

interface ObjectWithWebhooks extends KubeObject {
  readonly webhooks?: readonly { readonly clientConfig: WebhookClientConfig }[];
  readonly spec?: {
    readonly conversion?: { readonly webhook?: { readonly clientConfig?: WebhookClientConfig } };
  };
}

/** Returns both webhook configurations, and each CRD that has a conversion webhook. */
export function caBundleTargetsOf(
  families: readonly Family[],
  installation: string,
): CaBundleTarget[] {
  const converted = families
    .flatMap(({ serves }) => serves)
    .filter((kind) => kind.olderVersions?.length);
  return [
    ...CONFIGURATIONS.map((kind) => ({ kind, name: installation })),
    ...converted.map((kind) => ({
      kind: kinds.CustomResourceDefinition,
      name: definitionName(kind),
    })),
  ];
}

/** Returns the object's client configs themselves, so that a caller can change them in place. */
export function clientConfigsIn(object: KubeObject): WebhookClientConfig[] {
  const { webhooks = [], spec } = object as ObjectWithWebhooks;
  return [...webhooks, spec?.conversion?.webhook].flatMap((hook) => hook?.clientConfig ?? []);
}
