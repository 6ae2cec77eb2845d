/** Follows the references of Garage's resources among the files that `synth` and `validate` are given. */
import { CLUSTER, type GarageClusterResource, type Ref } from '../../crds/garage/index.js';
import type { Kind } from '../../crds/kinds.js';
import type { Resource } from '../../crds/object.js';
import { InputError } from '../config/input-error.js';
import type { RenderContext } from '../renderer.js';
import { defineGarageCluster } from './define.js';
import { namespaceOf } from './names.js';

type Cluster = GarageClusterResource;
type Dependent = Resource<{ clusterRef: Ref }>;

/** All resources of a namespace share one list, so it is indexed once rather than once for each. */
const indexes = new WeakMap<readonly Resource[], ReadonlyMap<string, Resource>>();

function indexOf(resources: readonly Resource[]): ReadonlyMap<string, Resource> {
  const index =
    indexes.get(resources) ??
    new Map(resources.toReversed().map((each) => [`${each.kind}/${each.metadata.name}`, each]));
  indexes.set(resources, index);
  return index;
}

function foreignNamespaceOf(from: Resource, { namespace }: Ref): string | undefined {
  return namespace && namespace !== namespaceOf(from) ? namespace : undefined;
}

/** Returns the context of the namespace that `ref` points to. `context` is that of `from`. */
export function contextAt(from: Resource, ref: Ref, context: RenderContext): RenderContext {
  const namespace = foreignNamespaceOf(from, ref);
  if (!namespace) return context;
  return context.inNamespace?.(namespace) ?? { ...context, resources: [], sources: {} };
}

export function find(
  kind: Kind,
  from: Resource,
  ref: Ref | undefined,
  context: RenderContext,
): Resource | undefined {
  return ref && indexOf(contextAt(from, ref, context).resources).get(`${kind.kind}/${ref.name}`);
}

/** A tenant's files seldom hold the cluster of another namespace, so one with the defaults is assumed. */
export function namedClusterOf(resource: Dependent, context: RenderContext): Cluster {
  const ref = resource.spec.clusterRef;
  const cluster = find(CLUSTER, resource, ref, context) as Cluster | undefined;
  if (cluster) return cluster;
  const [name, namespace] = [ref.name, foreignNamespaceOf(resource, ref)];
  if (!namespace) throw new InputError('MissingObject', { kind: CLUSTER.kind, name }, 'not found');
  const assumed = defineGarageCluster({
    metadata: { name: 'assumed' },
    spec: { storage: { replicas: 0 } },
  });
  return { ...assumed, metadata: { name, namespace } };
}

export function assumedClusterWarnings(resource: Dependent, context: RenderContext): string[] {
  const ref = resource.spec.clusterRef;
  const namespace = foreignNamespaceOf(resource, ref);
  if (!namespace || find(CLUSTER, resource, ref, context)) return [];
  return [
    `GarageCluster ${namespace}/${ref.name} is not in the files, so it is taken to have the default ports, region and domain`,
  ];
}

/** Follows `connectTo.clusterRef`, if the files hold its target. `context` is that of `cluster`. */
export function targetOf(cluster: Cluster, context: RenderContext): Cluster {
  const inner = cluster.spec.connectTo?.clusterRef;
  return (find(CLUSTER, cluster, inner, context) as Cluster | undefined) ?? cluster;
}

export function clusterOf(resource: Dependent, context: RenderContext): Cluster {
  const home = contextAt(resource, resource.spec.clusterRef, context);
  return targetOf(namedClusterOf(resource, context), home);
}
