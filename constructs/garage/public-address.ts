/**
 * Says at which address and port other sites reach a node. Garage checks a node's identity when it
 * connects, so a connection must never be balanced over several nodes.
 */
import { isIPv6 } from 'node:net';
import {
  endpointIssuesOf,
  type GarageClusterResource,
  type GarageNodeResource,
  type PublicEndpoint,
} from '../../crds/garage/index.js';
import { sha256 } from '../config/hash.js';

export function socketOf(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** A node's own endpoint replaces its cluster's. An external node has none. */
export function requestedEndpointOf(
  cluster: GarageClusterResource,
  { spec }: GarageNodeResource,
): PublicEndpoint | undefined {
  if (spec.external) return undefined;
  return spec.publicEndpoint ?? cluster.spec.publicEndpoint;
}

/** Returns the requested endpoint, unless no address can follow from it. */
export function endpointOf(
  cluster: GarageClusterResource,
  node: GarageNodeResource,
): PublicEndpoint | undefined {
  const endpoint = requestedEndpointOf(cluster, node);
  return endpoint && [...endpointIssuesOf(endpoint)].length === 0 ? endpoint : undefined;
}

/** Whether the node has a port on the Service `<cluster>-rpc`, and no Service of its own. */
export function sharesService(cluster: GarageClusterResource, node: GarageNodeResource): boolean {
  const endpoint = endpointOf(cluster, node);
  if (!endpoint || node.spec.publicEndpoint) return false;
  return endpoint.type === 'NodePort' || !endpoint.loadBalancer?.perNode;
}

/**
 * A Service sends a port's traffic only to the pods that have its named target port. So each node
 * behind a shared Service names its RPC port differently, within the limit of 15 characters.
 */
export function rpcPortNameOf(cluster: GarageClusterResource, node: GarageNodeResource): string {
  return sharesService(cluster, node) ? `rpc-${sha256(node.metadata.name).slice(0, 10)}` : 'rpc';
}

/** Returns the value of `rpc_public_addr`. An address that the user has written comes first. */
export function advertisedAddressOf(
  { spec, status }: GarageClusterResource,
  node?: GarageNodeResource,
): string | undefined {
  const [, derived] =
    Object.entries(status?.publicAddresses ?? {}).find(([name]) => name === node?.metadata.name) ??
    [];
  return [node?.spec.network?.rpcPublicAddr, spec.network?.rpcPublicAddr, derived].find(Boolean);
}
