/**
 * Makes the GarageNode that a node-local pool has on one Kubernetes Node. It holds a copy of all that
 * its pod needs, because the pod must run on while it drains, after its pool has left the spec.
 */
import {
  type GarageClusterResource,
  type GarageNodeResource,
  HOST_LABEL,
  MAX_NODE_NAME,
  NODE,
  type NodeLocalPool,
  POOL_LABEL,
} from '../../crds/garage/index.js';
import { sha256 } from '../config/hash.js';
import { unlessEmpty } from './config.js';
import { metadataOf } from './names.js';

/** The layout tags that name a role's pool and its Kubernetes Node start like this. */
export const POOL_TAG = 'node-local-pool:';
export const HOST_TAG = 'kubernetes-node:';

const MAX_LABEL_VALUE = 63;

export function poolNodeOf(
  cluster: GarageClusterResource,
  pool: NodeLocalPool,
  host: string,
): GarageNodeResource {
  const { name, capacity, metadata, data, dataPaths, network, podTemplate } = pool;
  const { zone, zoneFrom } = cluster.spec;
  const rpcPublicAddr = network?.rpcPublicAddrTemplate?.replaceAll('{nodeName}', host);
  const spec: GarageNodeResource['spec'] = {
    ...podTemplate,
    clusterRef: { name: cluster.metadata.name },
    backing: 'NodeLocalPool',
    nodeLocalPoolName: name,
    kubernetesNodeName: host,
    zone: unlessEmpty(zone) ?? 'default',
    ...(zoneFrom && { zoneFrom }),
    capacity,
    tags: [POOL_TAG + name, HOST_TAG + host],
    hostPaths: data ? { metadata, data } : { metadata, dataPaths },
    ...(rpcPublicAddr && { network: { rpcPublicAddr } }),
  };
  const { namespace, labels } = metadataOf(cluster, '', 'storage');
  return {
    apiVersion: NODE.apiVersion,
    kind: NODE.kind,
    metadata: {
      name: poolNodeNameOf(cluster, name, host),
      namespace,
      labels: { ...labels, ...poolLabelsOf(spec) },
    },
    spec,
  };
}

/** The upstream operator gives the same name, so a pool that is taken over keeps its GarageNodes. */
export function poolNodeNameOf(
  { metadata }: GarageClusterResource,
  pool: string,
  host: string,
): string {
  const name = `${metadata.name}-node-local-${pool}-${host}`;
  if (name.length <= MAX_NODE_NAME && !name.includes('.')) return name;
  const suffix = `-${sha256(name).slice(0, 16)}`;
  const start = name.replaceAll('.', '-').slice(0, MAX_NODE_NAME - suffix.length);
  return start.replace(/-+$/, '') + suffix;
}

export function isPoolNode({ spec }: GarageNodeResource): boolean {
  return spec.backing === 'NodeLocalPool';
}

/** A user's Service can select the pod of one Kubernetes Node by these labels. */
export function poolLabelsOf(spec: GarageNodeResource['spec']): Record<string, string> {
  const { hostPaths, nodeLocalPoolName = '', kubernetesNodeName: host = '' } = spec;
  if (!hostPaths) return {};
  return {
    [POOL_LABEL]: nodeLocalPoolName,
    [HOST_LABEL]: host.length > MAX_LABEL_VALUE ? `sha256-${sha256(host).slice(0, 24)}` : host,
  };
}
