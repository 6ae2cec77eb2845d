/**
 * The names, labels and URLs of a cluster's objects. The constructs and the controllers share them,
 * so that a status or a Secret names the same host as the Service has.
 */
import {
  CLUSTER_LABEL,
  DEFAULT_REGION,
  type GarageClusterResource,
  type GarageNodeResource,
  isEdgeGateway,
  NODE_LABEL,
  portsOf,
  type Tier,
  TIER_LABEL,
} from '../../crds/garage/index.js';
import type { KubeObject, ObjectMeta } from '../../crds/object.js';

export type Metadata = Pick<ObjectMeta, 'name' | 'namespace' | 'labels' | 'annotations'>;
type Labels = Record<string, string>;

export interface ClusterProps {
  /** The GarageCluster with its defaults, as `defineGarageCluster` returns it. */
  readonly cluster: GarageClusterResource;
}

export interface NodeProps extends ClusterProps {
  readonly node: GarageNodeResource;
}

export function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? 'default';
}

export function tierOf({ spec }: GarageNodeResource): Tier {
  return spec.gateway ? 'gateway' : 'storage';
}

/** Selects a cluster's pods, or those of one tier. */
export function selectorOf(cluster: string, tier?: Tier): Labels {
  return { [CLUSTER_LABEL]: cluster, ...(tier && { [TIER_LABEL]: tier }) };
}

export function nodeSelectorOf({ metadata, spec }: GarageNodeResource): Labels {
  return { ...selectorOf(spec.clusterRef.name), [NODE_LABEL]: metadata.name };
}

export function labelsOf(cluster: string, tier?: Tier): Labels {
  return {
    'app.kubernetes.io/name': 'garage',
    'app.kubernetes.io/instance': cluster,
    'app.kubernetes.io/managed-by': 'garage-operator',
    ...(tier && { 'app.kubernetes.io/component': tier }),
    ...selectorOf(cluster, tier),
  };
}

/**
 * Returns the metadata of a cluster's child, which is named after the cluster with `suffix` added.
 */
export function metadataOf(cluster: GarageClusterResource, suffix = '', tier?: Tier): Metadata {
  const { name } = cluster.metadata;
  return { name: name + suffix, namespace: namespaceOf(cluster), labels: labelsOf(name, tier) };
}

export function podNameOf(node: string): string {
  return `${node}-0`;
}

export function hostOf(
  cluster: GarageClusterResource,
  domain = 'cluster.local',
  suffix = '',
): string {
  return `${cluster.metadata.name}${suffix}.${namespaceOf(cluster)}.svc.${domain}`;
}

/** The admin API speaks plain HTTP, so it gets a Service of its own if the main one is published. */
export function adminServiceSuffixOf({ spec }: GarageClusterResource): string {
  return (spec.network?.service?.type ?? 'ClusterIP') === 'ClusterIP' ? '' : '-admin';
}

/** An edge gateway has APIs of its own, whatever it connects to. */
function handleEndpointOf({ spec }: GarageClusterResource): string | undefined {
  return isEdgeGateway(spec) ? undefined : spec.connectTo?.adminApiEndpoint;
}

export function adminUrlOf(cluster: GarageClusterResource, domain?: string): string {
  const host = hostOf(cluster, domain, adminServiceSuffixOf(cluster));
  return handleEndpointOf(cluster) ?? `http://${host}:${portsOf(cluster.spec).admin}`;
}

/** A handle's S3 API is taken to be on the host of its admin API. */
export function s3UrlOf(cluster: GarageClusterResource, domain?: string): URL {
  const port = String(portsOf(cluster.spec).s3);
  const base = handleEndpointOf(cluster) ?? `http://${hostOf(cluster, domain)}`;
  return Object.assign(new URL('/', base), { port });
}

export function regionOf({ spec }: GarageClusterResource): string {
  return spec.s3Api?.region ?? DEFAULT_REGION;
}

/** Returns the domain under which buckets are served as websites, with its leading dot. */
export function webDomainOf(cluster: GarageClusterResource): string {
  const fallback = `${cluster.metadata.name}.${namespaceOf(cluster)}.svc`;
  return (cluster.spec.webApi?.rootDomain ?? fallback).replace(/^\.?/, '.');
}

export function websiteUrlOf(cluster: GarageClusterResource, alias: string): string {
  return `${cluster.spec.webApi?.scheme ?? 'http'}://${alias}${webDomainOf(cluster)}`;
}
