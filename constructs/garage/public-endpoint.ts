/**
 * The Services through which other sites reach a cluster's nodes, and the addresses that follow
 * from them. A node has either a Service of its own, or a port of its own on a shared Service.
 */
import type { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import {
  DEFAULT_NODE_PORT,
  type GarageNodeResource,
  portsOf,
  type PublicEndpoint,
} from '../../crds/garage/index.js';
import { kinds } from '../../crds/kinds.js';
import type { KubeObject } from '../../crds/object.js';
import { Unstructured } from '../unstructured.js';
import type { Manifest } from '../workloads.js';
import {
  type ClusterProps,
  metadataOf,
  type NodeProps,
  nodeSelectorOf,
  selectorOf,
  tierOf,
} from './names.js';
import { endpointOf, rpcPortNameOf, sharesService, socketOf } from './public-address.js';
import { serviceMetadataOf } from './services.js';

export interface LiveService extends KubeObject {
  readonly spec: { readonly ports?: readonly { name?: string; targetPort?: string | number }[] };
  readonly status?: {
    readonly loadBalancer?: { readonly ingress?: readonly { ip?: string; hostname?: string }[] };
  };
}

export interface PublicServicesProps extends ClusterProps {
  readonly nodes: readonly GarageNodeResource[];
  /** The cluster's Services as they are now. @default none exists yet */
  readonly services?: readonly LiveService[];
}

export function rpcServiceNameOf({ cluster, node }: NodeProps): string {
  return `${(sharesService(cluster, node) ? cluster : node).metadata.name}-rpc`;
}

/**
 * Numbers the nodes behind the shared Service. A node keeps the number that the live Service has for
 * it, because a new port would restart it.
 */
function offsetsOf({ cluster, nodes, services = [] }: PublicServicesProps) {
  const live = services.find(({ metadata }) => metadata.name === `${cluster.metadata.name}-rpc`);
  const sortKey = (node: GarageNodeResource) =>
    `${node.spec.gateway ? 1 : 0} ${node.metadata.name}`;
  const sharing = nodes
    .filter((node) => sharesService(cluster, node))
    .sort((a, b) => sortKey(a).localeCompare(sortKey(b), 'en', { numeric: true }));
  const offsets = new Map<GarageNodeResource, number>();
  for (const node of sharing) {
    const target = rpcPortNameOf(cluster, node);
    const name = live?.spec.ports?.find(({ targetPort }) => targetPort === target)?.name;
    const offset = /^rpc-(\d+)$/.exec(name ?? '')?.[1];
    if (offset) offsets.set(node, Number(offset));
  }
  const taken = new Set(offsets.values());
  const free = [...sharing.keys()].filter((offset) => !taken.has(offset));
  return new Map(sharing.map((node) => [node, offsets.get(node) ?? free.shift() ?? 0]));
}

function nodePortOf({ type, nodePort }: PublicEndpoint, offset: number): number | undefined {
  return type === 'NodePort' ? (nodePort?.basePort ?? DEFAULT_NODE_PORT) + offset : undefined;
}

/** Returns the address of each node by its name. It is absent until a load balancer has one. */
export function publicAddressesOf(props: PublicServicesProps): Record<string, string> {
  const { cluster, nodes, services = [] } = props;
  const offsets = offsetsOf(props);
  const entries = nodes.flatMap((node) => {
    const endpoint = endpointOf(cluster, node);
    if (!endpoint) return [];
    const offset = offsets.get(node) ?? 0;
    const name = rpcServiceNameOf({ cluster, node });
    const service = services.find(({ metadata }) => metadata.name === name);
    const hosts =
      endpoint.type === 'NodePort'
        ? (endpoint.nodePort?.externalAddresses ?? [])
        : (service?.status?.loadBalancer?.ingress ?? [])
            .slice(0, 1)
            .map(({ ip, hostname }) => ip ?? hostname);
    const host = hosts[offset % hosts.length];
    const port = nodePortOf(endpoint, offset) ?? portsOf(cluster.spec).rpc + offset;
    return host ? [[node.metadata.name, socketOf(host, port)] as const] : [];
  });
  return Object.fromEntries(entries);
}

interface RpcServiceProps {
  readonly endpoint: PublicEndpoint;
  readonly metadata: ReturnType<typeof metadataOf>;
  readonly selector: Record<string, string>;
  readonly ports: Manifest<k8s.ServicePort>[];
}

class RpcService extends Unstructured {
  constructor(scope: Construct, id: string, props: RpcServiceProps) {
    const { endpoint, metadata, selector, ports } = props;
    const settings = endpoint.type === 'NodePort' ? endpoint.nodePort : endpoint.loadBalancer;
    super(scope, id, {
      kind: kinds.Service,
      metadata: serviceMetadataOf(metadata, settings),
      spec: {
        type: endpoint.type,
        selector,
        ports,
        publishNotReadyAddresses: true,
      } satisfies Manifest<k8s.ServiceSpec>,
    });
  }
}

/** The Service `<node>-rpc`. */
export class NodeRpcService extends RpcService {
  constructor(scope: Construct, id: string, props: NodeProps & { endpoint: PublicEndpoint }) {
    const { cluster, node, endpoint } = props;
    const port = portsOf(cluster.spec).rpc;
    const nodePort = nodePortOf(endpoint, 0);
    super(scope, id, {
      endpoint,
      metadata: { ...metadataOf(cluster, '', tierOf(node)), name: rpcServiceNameOf(props) },
      selector: nodeSelectorOf(node),
      ports: [{ name: 'rpc', port, targetPort: 'rpc', nodePort, protocol: 'TCP' }],
    });
  }
}

/** The Services of a cluster's `publicEndpoint`. A GarageNode with its own makes its Service itself. */
export class PublicServices extends Construct {
  constructor(scope: Construct, id: string, props: PublicServicesProps) {
    super(scope, id);
    const { cluster, nodes } = props;
    const endpoint = cluster.spec.publicEndpoint;
    if (!endpoint) return;
    const offsets = offsetsOf(props);
    for (const node of nodes) {
      if (offsets.has(node) || endpointOf(cluster, node) !== endpoint) continue;
      new NodeRpcService(this, node.metadata.name, { cluster, node, endpoint });
    }
    if (offsets.size === 0) return;
    new RpcService(this, 'Shared', {
      endpoint,
      metadata: metadataOf(cluster, '-rpc'),
      selector: selectorOf(cluster.metadata.name),
      ports: [...offsets].map(([node, offset]) => ({
        name: `rpc-${offset}`,
        port: portsOf(cluster.spec).rpc + offset,
        targetPort: rpcPortNameOf(cluster, node),
        nodePort: nodePortOf(endpoint, offset),
        protocol: 'TCP',
      })),
    });
  }
}
