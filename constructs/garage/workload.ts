import type { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import {
  CONTAINER_NAME,
  imageOf,
  type PodFields,
  portsOf,
  SERVING_LABEL,
} from '../../crds/garage/index.js';
import { DELETED_BY_OPERATOR, setChildOptions } from '../child.js';
import {
  type Container,
  type EnvVar,
  type Manifest,
  type PodSpec,
  StatefulSet,
  userFragment,
  type Volume,
} from '../workloads.js';
import { SECRET_KEYS } from './credentials.js';
import { isStoppedForMigration, layoutContainersOf, startsWithoutLayout } from './layout-purge.js';
import {
  labelsOf,
  namespaceOf,
  type NodeProps,
  nodeSelectorOf,
  selectorOf,
  tierOf,
} from './names.js';
import { podFieldsOf } from './pod-fields.js';
import { poolLabelsOf } from './pool-nodes.js';
import { rpcPortNameOf } from './public-address.js';
import type { SecretConfigProps } from './secret-config.js';
import { defaultSecurityOf } from './security.js';
import { claimTemplateOf, disksOfNode, isTemplated } from './volumes.js';
import { configPathOf, podFilesOf } from './workload-files.js';

/**
 * Garage checks the token of every admin call with Argon2, in a buffer of 19 MiB. With glibc, those
 * buffers are never given back and the pod runs out of memory, unless large buffers are allocated
 * with mmap.
 */
export const ALLOCATOR_VARIABLES = { MALLOC_MMAP_THRESHOLD_: String(4 * 2 ** 20) };

export interface GarageWorkloadProps extends SecretConfigProps {
  /** Whether the StatefulSet exists and the upstream operator made it. @default false */
  readonly inherited?: boolean;
}

/** The StatefulSet of one node. A new template takes effect only when its pod is deleted. */
export class GarageWorkload extends StatefulSet {
  constructor(scope: Construct, id: string, props: GarageWorkloadProps) {
    const { cluster, node } = props;
    const labels = {
      ...labelsOf(cluster.metadata.name, tierOf(node)),
      ...nodeSelectorOf(node),
      ...poolLabelsOf(node.spec),
    };
    const fields = podFieldsOf(props);
    const isStopped =
      isStoppedForMigration(cluster) || cluster.status?.outOfServiceNode === node.metadata.name;
    super(scope, id, {
      metadata: {
        name: node.metadata.name,
        namespace: namespaceOf(node),
        labels,
        annotations: DELETED_BY_OPERATOR,
      },
      spec: {
        replicas: isStopped ? 0 : 1,
        serviceName: `${cluster.metadata.name}-headless`,
        selector: { matchLabels: nodeSelectorOf(node) },
        updateStrategy: { type: 'OnDelete' },
        // The operator applies the user's policy itself, so that deleting a StatefulSet by mistake
        // loses no data.
        persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
        template: {
          metadata: {
            labels: {
              ...fields.podLabels,
              ...labels,
              [SERVING_LABEL]: String(!startsWithoutLayout(cluster)),
            },
            annotations: fields.podAnnotations,
          },
          spec: podSpecOf(props, fields),
        },
        volumeClaimTemplates: disksOfNode(node)
          .filter(isTemplated)
          .map((disk) => claimTemplateOf(node, disk)),
      },
    });
    // Kubernetes refuses a change to these. The operator patches the claims instead, and a StatefulSet
    // that the upstream operator made keeps its selector and its policy.
    const immutable = [
      'volumeClaimTemplates',
      ...(props.inherited ? ['selector', 'podManagementPolicy'] : []),
    ];
    setChildOptions(this, { ignoreChanges: immutable.map((field) => ['spec', field]) });
  }
}

function podSpecOf(props: GarageWorkloadProps, fields: PodFields): PodSpec {
  const { cluster, node } = props;
  const { serviceAccountName, imagePullSecrets } = { ...cluster.spec, ...node.spec };
  const garage = containerOf(props, fields);
  const initContainers = [
    ...(userFragment<Container[]>(fields.initContainers) ?? []),
    ...layoutContainersOf(cluster, garage),
  ];
  return {
    serviceAccountName,
    imagePullSecrets: userFragment(imagePullSecrets),
    priorityClassName: fields.priorityClassName,
    nodeSelector: fields.nodeSelector,
    tolerations: userFragment(fields.tolerations),
    affinity: userFragment(fields.affinity),
    topologySpreadConstraints: userFragment(fields.topologySpreadConstraints) ?? [
      defaultSpreadOf(props),
    ],
    // A Service named `garage` would otherwise set variables that start with GARAGE_.
    enableServiceLinks: false,
    securityContext: userFragment(fields.securityContext) ?? defaultSecurityOf(props).pod,
    initContainers:
      initContainers.length > 0 ? initContainers : userFragment(fields.initContainers),
    containers: [garage, ...(userFragment<Container[]>(fields.extraContainers) ?? [])],
    volumes: [...podFilesOf(props).volumes, ...(userFragment<Volume[]>(fields.extraVolumes) ?? [])],
  };
}

/**
 * Spreading is only preferred, so that a cluster with too few hosts still starts. Zones are left
 * out because the scheduler does not score a host that lacks any one of the topology keys.
 */
function defaultSpreadOf({ cluster, node }: NodeProps): Manifest<k8s.TopologySpreadConstraint> {
  return {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: selectorOf(cluster.metadata.name, tierOf(node)) },
  };
}

function containerOf(props: GarageWorkloadProps, fields: PodFields): Container {
  const { cluster, node } = props;
  const overridden = new Set(fields.env?.map(({ name }) => name));
  const s3PortIsOpen: Manifest<k8s.Probe> = { tcpSocket: { port: 's3' }, periodSeconds: 5 };
  return {
    name: CONTAINER_NAME,
    image: imageOf(node.spec, cluster.spec),
    imagePullPolicy: node.spec.imagePullPolicy ?? cluster.spec.imagePullPolicy,
    command: ['/garage', 'server'],
    ports: Object.entries<number>({ ...portsOf(cluster.spec) }).map(
      ([name, containerPort]): Manifest<k8s.ContainerPort> => ({
        name: name === 'rpc' ? rpcPortNameOf(cluster, node) : name,
        containerPort,
      }),
    ),
    env: [
      ...variablesOf(props).filter(({ name }) => !overridden.has(name)),
      ...(userFragment<EnvVar[]>(fields.env) ?? []),
    ],
    envFrom: userFragment(fields.envFrom),
    resources: userFragment(fields.resources),
    // A storage node must be reachable before it has a layout, and so has no probe.
    readinessProbe: node.spec.gateway
      ? (userFragment(cluster.spec.gateway?.readinessProbe) ?? s3PortIsOpen)
      : undefined,
    securityContext:
      userFragment(fields.containerSecurityContext) ?? defaultSecurityOf(props).container,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: podFilesOf(props).mounts,
  };
}

function variablesOf({ cluster, node, credentialsSecretName }: GarageWorkloadProps): EnvVar[] {
  const { level, syslog, journald } = { ...cluster.spec.logging, ...node.spec.logging };
  const plain = {
    GARAGE_CONFIG_FILE: configPathOf({ cluster, node }),
    ...ALLOCATOR_VARIABLES,
    RUST_LOG: level,
    GARAGE_LOG_TO_SYSLOG: syslog && '1',
    GARAGE_LOG_TO_JOURNALD: journald && '1',
  };
  return [
    ...Object.entries(plain).flatMap(([name, value]): EnvVar[] => (value ? [{ name, value }] : [])),
    ...Object.entries(SECRET_KEYS)
      .filter(
        ([name]) => name !== 'GARAGE_METRICS_TOKEN' || cluster.spec.admin?.metricsTokenSecretRef,
      )
      .map(([name, key]): EnvVar => ({
        name,
        valueFrom: { secretKeyRef: { name: credentialsSecretName, key } },
      })),
  ];
}
