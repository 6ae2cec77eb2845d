import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import {
  type Container,
  Deployment,
  type Manifest,
  type PodSpec,
  userFragment,
  type Volume,
} from '../workloads.js';
import {
  METRICS_SERVICE,
  OPERATOR,
  OPERATOR_LABELS as labels,
  ports,
  WEBHOOK_SERVICE,
} from './names.js';
import type { OperatorSettings } from './settings.js';

/** Each concurrent run needs memory for a Node worker, Pulumi's CLI and its provider. */
export const MEMORY_MIB = { operator: 512, run: 512 };
const DEFAULT_CONCURRENT_RUNS = 2;

/** The operator's pods, their budget and their Services. */
export class OperatorWorkload extends Construct {
  constructor(scope: Construct, id: string, settings: OperatorSettings) {
    super(scope, id);
    const { namespace, replicas } = settings;
    const metadata = { name: OPERATOR, namespace, labels };
    const selector = { matchLabels: labels };

    for (const [name, portName, port] of [
      [WEBHOOK_SERVICE, 'webhook', 443],
      [METRICS_SERVICE, 'metrics', ports.metrics],
    ] as const) {
      const targetPort = k8s.IntOrString.fromString(portName);
      new k8s.KubeService(this, name, {
        metadata: { ...metadata, name, labels: serviceLabels(portName) },
        spec: { selector: labels, ports: [{ name: portName, port, targetPort }] },
      });
    }
    new Deployment(this, 'Deployment', {
      metadata,
      spec: {
        replicas,
        selector,
        // Admission fails closed, so a rollout never takes a replica away first.
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
        template: {
          metadata: { labels, annotations: settings.podAnnotations },
          spec: podOf(settings),
        },
      },
    });
    new k8s.KubePodDisruptionBudget(this, 'Budget', {
      metadata,
      spec: { selector, maxUnavailable: k8s.IntOrString.fromNumber(1) },
    });
  }
}

export function serviceLabels(component: 'webhook' | 'metrics'): Record<string, string> {
  return { ...labels, 'app.kubernetes.io/component': component };
}

function podOf(settings: OperatorSettings): PodSpec {
  const { imagePullSecrets, nodeSelector, tolerations, affinity, priorityClassName } = settings;
  return {
    serviceAccountName: OPERATOR,
    automountServiceAccountToken: true,
    enableServiceLinks: false,
    imagePullSecrets: imagePullSecrets?.map((name) => ({ name })),
    // No UID is set here, because the image has one and some platforms assign their own.
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    nodeSelector,
    tolerations: userFragment(tolerations),
    affinity: userFragment(affinity),
    priorityClassName,
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: 'kubernetes.io/hostname',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: { matchLabels: labels },
      },
    ],
    containers: [containerOf(settings)],
    volumes: [
      { name: 'tmp', emptyDir: { sizeLimit: '1Gi' } },
      ...settingsFiles(settings).map(({ volume }) => volume),
    ],
  };
}

function containerOf(settings: OperatorSettings): Container {
  const probe = (
    path: string,
    periodSeconds: number,
    failureThreshold: number,
  ): Manifest<k8s.Probe> => ({
    httpGet: { path, port: 'health' },
    timeoutSeconds: 5,
    periodSeconds,
    failureThreshold,
  });
  return {
    name: 'operator',
    image: settings.image,
    imagePullPolicy: settings.imagePullPolicy,
    args: argumentsOf(settings),
    env: userFragment(settings.env),
    ports: Object.entries(ports).map(([name, containerPort]): Manifest<k8s.ContainerPort> => ({
      name,
      containerPort,
    })),
    startupProbe: probe('/healthz', 2, 90),
    livenessProbe: probe('/healthz', 10, 6),
    readinessProbe: probe('/readyz', 5, 3),
    // The pod sleeps before it stops, because webhook calls arrive until it has left its Service.
    lifecycle: { preStop: { exec: { command: ['sleep', '5'] } } },
    resources: userFragment<Container['resources']>(settings.resources) ?? {
      requests: { cpu: '100m', memory: `${MEMORY_MIB.operator}Mi` },
      limits: { memory: memoryLimit(settings.maxConcurrentReconciles) },
    },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [
      { name: 'tmp', mountPath: '/tmp' },
      ...settingsFiles(settings).map(({ mount }) => mount),
    ],
  };
}

interface SettingsFile {
  readonly volume: Volume;
  readonly mount: Manifest<k8s.VolumeMount>;
  readonly flag: string;
}

function settingsFiles({ settingsSecrets = {} }: OperatorSettings): SettingsFile[] {
  return Object.entries(settingsSecrets).map(([family, secretName]): SettingsFile => {
    const [name, mountPath] = [`${family}-settings`, `/etc/${OPERATOR}/${family}`];
    return {
      volume: { name, secret: { secretName } },
      mount: { name, mountPath, readOnly: true },
      flag: `--${name}=${mountPath}/settings.yaml`,
    };
  });
}

/** The quantity is written as the API server stores it, so that no tool reports a difference. */
export function memoryLimit(runs = DEFAULT_CONCURRENT_RUNS): string {
  const mebibytes = MEMORY_MIB.operator + MEMORY_MIB.run * runs;
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi`;
}

function argumentsOf(settings: OperatorSettings): string[] {
  const { watchNamespace, clustersNamespace } = settings;
  const flags = {
    kinds: settings.kinds.join(','),
    'max-concurrent-reconciles': settings.maxConcurrentReconciles,
    namespace: watchNamespace,
    // An operator that is confined to one namespace has no right to read the default one.
    'clusters-namespace': clustersNamespace ?? (watchNamespace && ''),
    'cluster-domain': settings.clusterDomain,
    'garage-admin-timeout': settings.garageAdminTimeout,
    'log-level': settings.logLevel,
    'operator-image': settings.kinds.includes('site') ? settings.image : undefined,
  };
  const given = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : `--${flag}=${value}`,
  );
  return ['run', '--leader-elect', ...given, ...settingsFiles(settings).map(({ flag }) => flag)];
}
