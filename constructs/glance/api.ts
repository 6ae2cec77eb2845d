import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { selectorLabels } from '../../crds/glance/index.js';
import { dependOn, setChildOptions } from '../child.js';
import { subjectOf } from '../props.js';
import { DisruptionBudget, SURGE_FIRST } from '../serving.js';
import { Deployment, userFragment } from '../workloads.js';
import { type ApiPodProps, apiPodTemplate, progressDeadlineSeconds } from './api-pod.js';
import { type GlanceApiProps, resolveApiProps } from './api-props.js';
import { API_PORT, COMPONENT_LABEL, componentLabels } from './names.js';
import { type ApiResource, metadataOf, replicaRange } from './resource.js';

/** The pods that serve the Image API, their Service, disruption budget and autoscaler. */
export class GlanceApi extends Construct {
  readonly deployment: Deployment;
  readonly service: k8s.KubeService;
  readonly budget: k8s.KubePodDisruptionBudget;
  /** Present with `spec.autoscaling`. */
  readonly autoscaler?: k8s.KubeHorizontalPodAutoscalerV2;

  /** @throws AdmissionError for a prop that is missing, invalid or in conflict with another. */
  constructor(scope: Construct, id: string, given: GlanceApiProps) {
    super(scope, id);
    const props = resolveApiProps(subjectOf(new.target, scope, id), this, given);
    this.deployment = addDeployment(this, props);
    this.service = addService(this, props.resource);
    this.budget = new DisruptionBudget(this, 'Budget', {
      metadata: metadataOf(props.resource),
      selector: selectorLabels(props.resource.metadata.name),
      minReplicas: replicaRange(props.resource).min,
    });
    this.autoscaler = addAutoscaler(this, props.resource);
    this.autoscaler?.addDependency(this.deployment);
  }
}

function addDeployment(scope: Construct, props: ApiPodProps): Deployment {
  const { resource } = props;
  const { name } = resource.metadata;
  const { autoscaling, deployment: settings } = resource.spec;
  const deployment = new Deployment(scope, 'Deployment', {
    metadata: metadataOf(resource, { labels: componentLabels(name, 'api') }),
    spec: {
      replicas: autoscaling ? undefined : settings.replicas,
      selector: { matchLabels: selectorLabels(name) },
      strategy: settings.strategy ? userFragment(settings.strategy) : SURGE_FIRST,
      progressDeadlineSeconds: progressDeadlineSeconds(resource.spec),
      template: apiPodTemplate(props),
    },
  });
  setChildOptions(deployment, {
    replaceOnChanges: [['spec', 'selector']],
    ignoreChanges: autoscaling ? [['spec', 'replicas']] : [],
  });
  dependOn(deployment, props.config, props.backendsSecret, props.connection, props.servicePassword);
  return deployment;
}

function addService(scope: Construct, resource: ApiResource): k8s.KubeService {
  const { service, tls } = resource.spec;
  const targetPort = k8s.IntOrString.fromNumber(API_PORT);
  // Some proxies learn from the port's name that it speaks TLS, and others from its `appProtocol`.
  const protocolHints = tls && { name: 'https', appProtocol: 'https' };
  return new k8s.KubeService(scope, 'Service', {
    metadata: metadataOf(resource, { annotations: service?.annotations }),
    spec: {
      type: service?.type,
      selector: { ...selectorLabels(resource.metadata.name), [COMPONENT_LABEL]: 'api' },
      ports: [{ protocol: 'TCP', port: API_PORT, targetPort, ...protocolHints }],
    },
  });
}

function addAutoscaler(
  scope: Construct,
  resource: ApiResource,
): k8s.KubeHorizontalPodAutoscalerV2 | undefined {
  const { autoscaling } = resource.spec;
  if (!autoscaling) return undefined;
  const { min, max } = replicaRange(resource);
  const targets = {
    cpu: autoscaling.targetCPUUtilization,
    memory: autoscaling.targetMemoryUtilization,
  };
  return new k8s.KubeHorizontalPodAutoscalerV2(scope, 'Autoscaler', {
    metadata: metadataOf(resource),
    spec: {
      scaleTargetRef: { ...k8s.KubeDeployment.GVK, name: resource.metadata.name },
      minReplicas: min,
      maxReplicas: max,
      metrics: Object.entries(targets)
        .filter(([, percent]) => percent !== undefined)
        .map(([name, averageUtilization]) => ({
          type: 'Resource',
          resource: { name, target: { type: 'Utilization', averageUtilization } },
        })),
    },
  });
}
