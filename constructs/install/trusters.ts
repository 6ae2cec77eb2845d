import { definitionOf } from '../../crds/definition.js';
import type { Family } from '../../crds/family.js';
import { clusterKind, type Kind } from '../../crds/kinds.js';
import type { KubeObject } from '../../crds/object.js';
import type { WebhookClientConfig } from '../../crds/webhook-configurations.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';

const CONFIGURATIONS = [
  clusterKind(ADMISSION, 'MutatingWebhookConfiguration', 'mutatingwebhookconfigurations'),
  clusterKind(ADMISSION, 'ValidatingWebhookConfiguration', 'validatingwebhookconfigurations'),
];

const DEFINITION = clusterKind(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
);

/** An object that tells the API server to call the operator, and so must trust its certificate. */
export interface Truster {
  readonly kind: Kind;
  readonly name: string;
}

interface Caller extends KubeObject {
  readonly webhooks?: readonly { readonly clientConfig: WebhookClientConfig }[];
  readonly spec?: {
    readonly conversion?: { readonly webhook?: { readonly clientConfig?: WebhookClientConfig } };
  };
}

/** Both webhook configurations, and each CRD whose versions the operator converts. */
export function trustersOf(families: readonly Family[], installation: string): Truster[] {
  const definitions = families.flatMap(({ serves }) => serves).map((kind) => definitionOf(kind));
  return [
    ...CONFIGURATIONS.map((kind) => ({ kind, name: installation })),
    ...definitions
      .filter((definition) => clientConfigsIn(definition).length > 0)
      .map(({ metadata }) => ({ kind: DEFINITION, name: metadata.name })),
  ];
}

/** The object's own, not copies. */
export function clientConfigsIn(object: KubeObject): WebhookClientConfig[] {
  const { webhooks = [], spec } = object as Caller;
  return [...webhooks, spec?.conversion?.webhook].flatMap((hook) => hook?.clientConfig ?? []);
}
