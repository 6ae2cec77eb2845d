import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { definitionOf } from '../../crds/definition.js';
import { Unstructured } from '../unstructured.js';
import { clientConfigsIn } from './ca-bundle-targets.js';
import { WEBHOOK_SERVICE } from './names.js';
import { familiesOf, type OperatorSettings } from './settings.js';

/** Keeps Helm, Flux and Argo CD from deleting an object that has left its source. */
const NEVER_PRUNE = {
  'helm.sh/resource-policy': 'keep',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false,ServerSideApply=true',
};

/** The operator's namespace and its CRDs, which outlast an installation. */
export class LastingObjects extends Construct {
  constructor(
    scope: Construct,
    id: string,
    settings: Pick<OperatorSettings, 'namespace' | 'kinds'>,
  ) {
    super(scope, id);
    const { namespace } = settings;
    new k8s.KubeNamespace(this, 'Namespace', {
      metadata: { name: namespace, annotations: NEVER_PRUNE },
    });
    const installed = familiesOf(settings).flatMap(({ serves, optional }) =>
      serves.filter((kind) => !optional?.includes(kind)),
    );
    for (const served of installed) {
      const definition = definitionOf(served);
      for (const config of clientConfigsIn(definition)) {
        if ('service' in config)
          Object.assign(config.service, { name: WEBHOOK_SERVICE, namespace });
      }
      const { metadata, spec, ...kind } = definition;
      new Unstructured(this, metadata.name, {
        kind,
        metadata: { name: metadata.name, annotations: NEVER_PRUNE },
        spec,
      });
    }
  }
}
