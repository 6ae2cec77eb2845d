import type { GlanceResource, GlanceSpec } from '../../crds/glance/index.js';
import type { ObjectMeta } from '../../crds/object.js';
import { API_PORT, commonLabels } from './names.js';

type Metadata = Pick<ObjectMeta, 'name' | 'namespace' | 'labels' | 'annotations'>;

export type Scheme = 'http' | 'https';

export interface ResourceProps {
  /** The Glance with its defaults filled in, as `defineGlance` returns it. */
  readonly resource: GlanceResource;
}

/** The part of a Glance that any of its pods is built from. */
export interface PodResource {
  readonly metadata: ObjectMeta;
  readonly spec: Pick<GlanceSpec, 'image' | 'deployment'> & Partial<GlanceSpec>;
}

/** The part of a Glance that its API is built from. */
export interface ApiResource extends PodResource {
  readonly spec: PodResource['spec'] & Pick<GlanceSpec, 'openStackRelease'>;
}

export function namespaceOf({ metadata }: GlanceResource): string {
  return metadata.namespace ?? 'default';
}

/** Returns `namespace/name`. */
export function qualifiedName(resource: GlanceResource): string {
  return `${namespaceOf(resource)}/${resource.metadata.name}`;
}

/** A child's metadata. By default it has the Glance's name and the common labels. */
export function metadataOf(resource: PodResource, metadata?: Partial<Metadata>): Metadata {
  const { name, namespace } = resource.metadata;
  return { name, namespace, labels: commonLabels(name), ...metadata };
}

/** The fewest and the most API pods that may be asked for. */
export function replicaRange({ spec }: PodResource): { min: number; max: number } {
  const { replicas } = spec.deployment;
  return {
    min: spec.autoscaling?.minReplicas ?? replicas,
    max: spec.autoscaling?.maxReplicas ?? replicas,
  };
}

/** What the pods speak. */
export function schemeOf({ tls }: GlanceSpec): Scheme {
  return tls ? 'https' : 'http';
}

/** The URL of the Service. */
export function localEndpoint(
  resource: GlanceResource,
  clusterDomain = 'cluster.local',
  scheme = schemeOf(resource.spec),
): string {
  return `${scheme}://${resource.metadata.name}.${namespaceOf(resource)}.svc.${clusterDomain}:${API_PORT}/`;
}

/** The URL for clients: the gateway's, or else the Ingress's, or else the Service's. */
export function endpointOf(resource: GlanceResource, clusterDomain?: string): string {
  const { gateway, ingress } = resource.spec;
  if (gateway) return `https://${gateway.hostname}/`;
  if (ingress) return `${ingress.tls ? 'https' : 'http'}://${ingress.hostname}/`;
  return localEndpoint(resource, clusterDomain);
}
