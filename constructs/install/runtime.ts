import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { webhookConfigurations } from '../../crds/webhook-configurations.js';
import { OperatorAccess } from './access.js';
import { OperatorMonitoring } from './monitoring.js';
import { installationName, OPERATOR_LABELS, WEBHOOK_SERVICE } from './names.js';
import { OperatorPolicies } from './policies.js';
import { familiesOf, type OperatorSettings } from './settings.js';
import { OperatorWorkload } from './workload.js';

/** The operator's RBAC, webhooks, policies, pods and monitors. */
export class RuntimeObjects extends Construct {
  constructor(scope: Construct, id: string, settings: OperatorSettings) {
    super(scope, id);
    const families = familiesOf(settings);
    const policies = families.flatMap((family) => family.policies ?? []);
    new OperatorAccess(this, 'Access', { ...settings, families });
    new OperatorWebhooks(this, 'Webhooks', settings);
    new OperatorPolicies(this, 'Policies', { ...settings, policies });
    new OperatorWorkload(this, 'Workload', settings);
    if (settings.monitoring) new OperatorMonitoring(this, 'Monitoring', settings);
  }
}

/** The configurations have no `caBundle`, so that the operator is the only manager of that field. */
class OperatorWebhooks extends Construct {
  constructor(scope: Construct, id: string, settings: OperatorSettings) {
    super(scope, id);
    const { namespace, watchNamespace } = settings;
    const configurations = webhookConfigurations({
      families: familiesOf(settings),
      name: installationName(watchNamespace),
      clientConfig: { service: { name: WEBHOOK_SERVICE, namespace } },
      namespaceSelector: watchNamespace
        ? { matchLabels: { 'kubernetes.io/metadata.name': watchNamespace } }
        : undefined,
    });
    for (const { metadata, ...configuration } of configurations) {
      new ApiObject(this, configuration.kind, {
        ...configuration,
        metadata: { name: metadata.name, labels: OPERATOR_LABELS },
      });
    }
  }
}
