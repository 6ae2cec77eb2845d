/**
 * Reads what the plan of a GarageCluster with storage needs. Kubernetes objects come from the watch
 * caches, and everything that Garage has to be asked for comes from polls.
 */
import { digest } from '../../../../constructs/config/hash.js';
import { CONFIG_BASE_LABEL } from '../../../../constructs/config/objects.js';
import type { Sources } from '../../../../constructs/config/sources.js';
import {
  credentialsBaseName,
  rpcSecretRefOf,
  suppliedRpcSecretOf,
} from '../../../../constructs/garage/credentials.js';
import { consulSecretRefsOf } from '../../../../constructs/garage/discovery.js';
import { hasWorkload } from '../../../../constructs/garage/garage.js';
import { podNameOf } from '../../../../constructs/garage/names.js';
import { isPoolNode } from '../../../../constructs/garage/pool-nodes.js';
import type { LiveService } from '../../../../constructs/garage/public-endpoint.js';
import {
  type GarageClusterResource,
  garageNodeKind,
  type GarageNodeResource,
  NODE,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { idOf, type KubeObject } from '../../../../crds/object.js';
import {
  type Children,
  conditionOf,
  isControlledBy,
  type Reader,
  type ReconcileContext,
} from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import { randomFor, readSecrets, type ActionResults } from '../common.js';
import { apiOf, listWithClusterLabel, type Pod, podsOf, type StatefulSet } from '../pods.js';
import { canBelongTo, CONNECT_TO, standInApiOf } from './sites/edge.js';
import type { NodeObjects } from './members.js';
import { readNodeConfig } from './node-config.js';
import { observePoolHosts, type PoolHosts } from './pools/hosts.js';
import { type ClusterReport, queryNodes } from './report.js';
import { observeSites } from './sites/observe.js';
import type { ObservedSite } from './sites/report.js';
import { isDaemonSetPodOf } from './takeover/upstream.js';
import { isVerifying } from './verification/state.js';
import { workPoll, type WorkReport } from './work.js';
import { pollZones } from './zones.js';

const FAST_POLL_MS = 1000;
const SLOW_POLL_MS = 10_000;
/** After this many equal reports in a row, even a cluster that is not ready is polled slowly. */
const MAX_FAST_POLLS = 60;

export interface Observation {
  readonly children: Children;
  readonly results: ActionResults;
  readonly clusterDomain: string;
  readonly nodeObjects: readonly NodeObjects[];
  /** The report is absent until the current pods have been queried. */
  readonly report?: ClusterReport;
  /** This report is absent until the storage nodes that are up have been queried. */
  readonly work?: WorkReport;
  /** Why a `zoneFrom` could not be read. */
  readonly zoneError?: string;
  /** This is absent without a pool, and until its Nodes have been listed. */
  readonly poolHosts?: PoolHosts;
  /** The pods and StatefulSets, which may still name an older ConfigMap or Secret. */
  readonly podsAndWorkloads: readonly KubeObject[];
  /** The names of StatefulSets that belong to the cluster itself, as only the upstream operator's do. */
  readonly upstreamWorkloads?: readonly string[];
  /** The cluster's volume claims, including those of nodes that have been removed. */
  readonly claims: readonly KubeObject[];
  readonly sources: Sources;
  /** The names of the credentials Secrets that exist, including those that only old pods use. */
  readonly credentialsNames: readonly string[];
  /** The value to use if the cluster has no RPC secret yet. */
  readonly randomSecret: string;
  readonly servesMonitors: boolean;
  readonly services?: readonly LiveService[];
  readonly sites?: readonly ObservedSite[];
}

export async function observeStorage(
  cluster: GarageClusterResource,
  context: ReconcileContext,
  clusterDomain: string,
): Promise<Observation> {
  const reader = await context.cluster(undefined);
  const { children, results } = context;
  const pods = podsOf(reader, cluster);
  const workloads = listWithClusterLabel<StatefulSet>(reader, kinds.StatefulSet, cluster);
  const childIds = new Set(children.all.map(idOf));
  const nodes = reader
    .list<GarageNodeResource>(NODE, ({ spec }) => spec.clusterRef.name === cluster.metadata.name)
    .filter((node) => !isPoolNode(node) || hasWorkload(node) || childIds.has(idOf(node)))
    .filter((node) => canBelongTo(cluster, node))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }));
  const nodeObjects = await Promise.all(
    nodes.map((node) => readNodeObjects(reader, node, pods, workloads)),
  );
  const zones = pollZones(nodeObjects, reader, context);
  const sites = await observeSites(cluster, reader, context);
  const report = pollReport(cluster, nodeObjects, sites, context);
  const overview = report?.overview;
  const api = nodeObjects.find(({ node }) => node.metadata.name === overview?.via)?.api;

  const { admin, monitoring } = cluster.spec;
  const credentialsNames = children.all
    .filter(({ metadata }) => metadata.labels?.[CONFIG_BASE_LABEL] === credentialsBaseName(cluster))
    .map(({ metadata }) => metadata.name);
  const refs = [
    admin?.adminTokenSecretRef,
    admin?.metricsTokenSecretRef,
    suppliedRpcSecretOf(cluster),
    sites[0]?.rpcSecretRef,
    rpcSecretRefOf(cluster),
    ...consulSecretRefsOf(cluster.spec).map(({ ref }) => ref),
  ];
  return {
    children,
    results,
    clusterDomain,
    credentialsNames,
    nodeObjects: nodeObjects.map((objects) => ({
      zone: zones?.byName.get(objects.node.metadata.name),
      ...objects,
    })),
    zoneError: zones?.error,
    poolHosts: observePoolHosts(cluster, reader, context),
    report,
    work: overview && api && context.poll(workPoll(api, overview, isVerifying(cluster))),
    sites,
    services: listWithClusterLabel(reader, kinds.Service, cluster),
    podsAndWorkloads: [...pods, ...workloads],
    upstreamWorkloads: reader
      .list(kinds.StatefulSet, (each) => isControlledBy(each, cluster))
      .map(({ metadata }) => metadata.name),
    claims: listWithClusterLabel(reader, kinds.PersistentVolumeClaim, cluster),
    sources: await readSecrets(reader, [...refs.map((ref) => ref?.name), ...credentialsNames]),
    randomSecret: randomFor(cluster),
    servesMonitors: !monitoring?.enabled || reader.serves(kinds.ServiceMonitor),
  };
}

async function readNodeObjects(
  reader: Reader,
  stored: GarageNodeResource,
  pods: readonly Pod[],
  workloads: readonly StatefulSet[],
): Promise<NodeObjects> {
  const { resource } = garageNodeKind.admit(stored, { operation: 'reconcile' });
  const node = resource ?? stored;
  const { name } = node.metadata;
  const pod =
    pods.find(({ metadata }) => metadata.name === podNameOf(name)) ??
    pods.find((each) => isDaemonSetPodOf(node, each));
  const workload = workloads.find(({ metadata }) => metadata.name === name);
  return {
    node,
    pod,
    workload,
    config: {
      pod: pod && (await readNodeConfig(reader, pod.spec)),
      template: workload && (await readNodeConfig(reader, workload.spec.template.spec)),
    },
    api: pod && (await apiOf(reader, pod)),
    ...(!node.spec.zoneFrom && { zone: node.spec.zone }),
    frozen: !resource || node.spec.maintenance?.suspended === true,
  };
}

/**
 * The poll's id changes with the pods and the specs, so that no plan acts on an outdated report.
 */
function pollReport(
  cluster: GarageClusterResource,
  nodeObjects: readonly NodeObjects[],
  sites: readonly ObservedSite[],
  context: ReconcileContext,
): ClusterReport | undefined {
  const apis = new Map<string, AdminApi>(
    nodeObjects.flatMap(({ node, api }) => (api ? [[node.metadata.name, api]] : [])),
  );
  const standIn = standInApiOf(cluster, nodeObjects, sites);
  if (standIn) apis.set(CONNECT_TO, standIn);
  const versions = nodeObjects.map(({ node: { metadata }, pod, api }) => [
    metadata.uid,
    metadata.generation,
    pod?.metadata.uid,
    api?.url,
  ]);
  const isReady = conditionOf(cluster, 'Ready')?.status === 'True';
  return context.poll({
    id: `report ${digest([cluster.metadata.generation, versions, standIn?.fingerprint])}`,
    call: () => queryNodes(apis, cluster.spec),
    nextInMs: (_result, streak) =>
      (isReady && streak > 3) || streak > MAX_FAST_POLLS ? SLOW_POLL_MS : FAST_POLL_MS,
  });
}
