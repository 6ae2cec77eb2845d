import type { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import {
  type GarageClusterResource,
  hasPools,
  isAuto,
  portsOf,
  SERVING_LABEL,
  type Tier,
  TIER_LABEL,
} from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import { DELETED_BY_OPERATOR } from '../child.js';
import { Unstructured } from '../unstructured.js';
import type { Manifest } from '../workloads.js';
import { TIERS } from './auto-nodes.js';
import {
  adminServiceSuffixOf,
  type ClusterProps,
  type Metadata,
  metadataOf,
  selectorOf,
} from './names.js';

type ServiceSpec = Manifest<k8s.ServiceSpec>;
type BudgetSpec = Manifest<k8s.PodDisruptionBudgetSpec>;

const SUFFIXES = { storage: '', gateway: '-gateway' } as const;

/** The Service that clients of a website should use. */
export function frontServiceOf({ metadata, spec }: GarageClusterResource): string {
  return metadata.name + SUFFIXES[spec.gateway && spec.storage ? 'gateway' : 'storage'];
}

/**
 * Adds a user's labels and annotations to a Service's own. The operator deletes the Service itself,
 * because nodes that are being drained must stay reachable, whatever `--cascade` says.
 */
export function serviceMetadataOf(
  metadata: Metadata,
  { labels, annotations }: Pick<Metadata, 'labels' | 'annotations'> = {},
): Metadata {
  return {
    ...metadata,
    labels: { ...labels, ...metadata.labels },
    annotations: { ...annotations, ...DELETED_BY_OPERATOR },
  };
}

/** A cluster's Services and disruption budgets. */
export class GarageServices extends Construct {
  constructor(scope: Construct, id: string, { cluster }: ClusterProps) {
    super(scope, id);
    const { rpc } = portsOf(cluster.spec);
    const selector = (tier?: Tier) => selectorOf(cluster.metadata.name, tier);
    for (const tier of TIERS.filter((each) => cluster.spec[each]))
      addApiServices(this, cluster, tier);
    // This Service keeps its owner reference. The operator recognizes `--cascade=orphan` by its
    // removal.
    new Unstructured(this, 'Headless', {
      kind: kinds.Service,
      metadata: metadataOf(cluster, '-headless'),
      spec: {
        clusterIP: 'None',
        selector: selector(),
        // Behind a shared public Service, each pod has another name for this port.
        ports: servicePorts({ rpc }).map((port) =>
          cluster.spec.publicEndpoint ? { ...port, targetPort: rpc } : port,
        ),
        publishNotReadyAddresses: true,
      } satisfies ServiceSpec,
    });
    for (const tier of TIERS.filter((each) => cluster.spec[each]?.podDisruptionBudget?.enabled)) {
      new Unstructured(this, `Budget-${tier}`, {
        kind: kinds.PodDisruptionBudget,
        metadata: metadataOf(cluster, SUFFIXES[tier], tier),
        spec: {
          selector: { matchLabels: selector(tier) },
          ...budgetOf(cluster, tier),
        } satisfies BudgetSpec,
      });
    }
  }
}

/** Adds the Service of a tier's APIs, and another for the admin API if the first is published. */
function addApiServices(scope: Construct, cluster: GarageClusterResource, tier: Tier): void {
  const { rpc, ...apis } = portsOf(cluster.spec);
  const { admin, ...publicApis } = apis;
  const { labels, annotations, loadBalancerIP, ...exposure } = { ...cluster.spec.network?.service };
  // The only tier of an edge gateway has the cluster's own name.
  const suffix = cluster.spec.storage ? SUFFIXES[tier] : '';
  const adminSuffix = adminServiceSuffixOf(cluster);
  const selector = { ...selectorOf(cluster.metadata.name, tier), [SERVING_LABEL]: 'true' };

  new Unstructured(scope, `Api-${tier}`, {
    kind: kinds.Service,
    metadata: serviceMetadataOf(metadataOf(cluster, suffix, tier), { labels, annotations }),
    spec: {
      type: 'ClusterIP',
      ...exposure,
      // Two Services with the same ports cannot share an address.
      loadBalancerIP: suffix ? undefined : loadBalancerIP,
      selector,
      ports: servicePorts(adminSuffix ? publicApis : apis),
      publishNotReadyAddresses: tier === 'storage' || undefined,
    } satisfies ServiceSpec,
  });
  if (!adminSuffix) return;
  new Unstructured(scope, `Admin-${tier}`, {
    kind: kinds.Service,
    metadata: serviceMetadataOf(metadataOf(cluster, suffix + adminSuffix, tier)),
    spec: {
      type: 'ClusterIP',
      selector,
      ports: servicePorts({ admin }),
      publishNotReadyAddresses: true,
    } satisfies ServiceSpec,
  });
}

interface DefaultStorageBudgetProps extends ClusterProps {
  /** How many storage pods the cluster has. */
  readonly pods: number;
}

/** Lets one storage pod be evicted at a time, in a cluster whose spec has no budget. */
export class DefaultStorageBudget extends Unstructured {
  constructor(scope: Construct, id: string, { cluster, pods }: DefaultStorageBudgetProps) {
    super(scope, id, {
      kind: kinds.PodDisruptionBudget,
      metadata: metadataOf(cluster, SUFFIXES.storage, 'storage'),
      spec: {
        selector: { matchLabels: selectorOf(cluster.metadata.name, 'storage') },
        // `maxUnavailable` would lose count of an evicted pod, as each has its own StatefulSet.
        minAvailable: pods - 1,
      } satisfies BudgetSpec,
    });
  }
}

function servicePorts(ports: Readonly<Record<string, number>>): Manifest<k8s.ServicePort>[] {
  return Object.entries(ports).map(([name, port]) => ({
    name,
    port,
    targetPort: name,
    protocol: 'TCP',
  }));
}

function budgetOf({ spec }: GarageClusterResource, tier: Tier): BudgetSpec {
  const { replicas = 0, podDisruptionBudget } = spec[tier] ?? {};
  const { minAvailable, maxUnavailable } = podDisruptionBudget ?? {};
  if ((minAvailable ?? maxUnavailable) !== undefined) return { minAvailable, maxUnavailable };
  return replicas > 1 && isAuto(spec, tier) && !(tier === 'storage' && hasPools(spec))
    ? { minAvailable: replicas - 1 }
    : { maxUnavailable: 1 };
}

/** Has Prometheus scrape the admin port of every pod. */
export class GarageMonitor extends Unstructured {
  constructor(scope: Construct, id: string, { cluster }: ClusterProps) {
    const { additionalLabels, interval, metricRelabelings } = cluster.spec.monitoring ?? {};
    const token = cluster.spec.admin?.metricsTokenSecretRef;
    const metadata = metadataOf(cluster);
    const authorization = token && { credentials: { name: token.name, key: token.key } };
    super(scope, id, {
      kind: kinds.ServiceMonitor,
      metadata: { ...metadata, labels: { ...additionalLabels, ...metadata.labels } },
      spec: {
        selector: { matchLabels: selectorOf(cluster.metadata.name) },
        // This label is `garage` on every Service, which is the job that Garage's dashboard asks for.
        jobLabel: 'app.kubernetes.io/name',
        targetLabels: [TIER_LABEL],
        endpoints: [
          { port: 'admin', path: '/metrics', interval, metricRelabelings, authorization },
        ],
      },
    });
  }
}
