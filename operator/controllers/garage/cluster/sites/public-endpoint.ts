/**
 * Plans the Services of `publicEndpoint`, and records the address that each gives its node. A node's
 * config follows `status.publicAddresses`, so a new address restarts it like any other change.
 */
import { autoNodesOf } from '../../../../../constructs/garage/auto-nodes.js';
import {
  advertisedAddressOf,
  endpointOf,
  requestedEndpointOf,
} from '../../../../../constructs/garage/public-address.js';
import {
  publicAddressesOf,
  PublicServices,
  rpcServiceNameOf,
} from '../../../../../constructs/garage/public-endpoint.js';
import {
  endpointIssuesOf,
  type GarageClusterResource,
  type GarageNodeResource,
} from '../../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../../sdk/index.js';
import { newScope } from '../../common.js';
import type { Observation } from '../observe.js';
import type { Refusal } from '../refusals.js';

const PUBLIC_ENDPOINT = 'PublicEndpointReady';

type Observed = Pick<Observation, 'nodeObjects' | 'services'>;

/** The nodes that are about to be made are included, so that they can start with their address. */
function nodesOf(cluster: GarageClusterResource, { nodeObjects }: Observed): GarageNodeResource[] {
  const nodes = [...autoNodesOf(cluster), ...nodeObjects.map(({ node }) => node)];
  return [...new Map(nodes.map((node) => [node.metadata.name, node])).values()];
}

/** A node keeps its last address while its load balancer has none, which saves it two restarts. */
export function recordedAddressesOf(
  cluster: GarageClusterResource,
  observed: Observed,
): Record<string, string> | undefined {
  const nodes = nodesOf(cluster, observed).filter((node) => endpointOf(cluster, node));
  const last = Object.entries(cluster.status?.publicAddresses ?? {}).filter(([name]) =>
    nodes.some(({ metadata }) => metadata.name === name),
  );
  const addresses = {
    ...Object.fromEntries(last),
    ...publicAddressesOf({ cluster, nodes, services: observed.services }),
  };
  return Object.keys(addresses).length > 0 ? addresses : undefined;
}

export function planPublicEndpoint(
  builder: PlanBuilder,
  cluster: GarageClusterResource,
  observed: Observed,
): boolean {
  const nodes = nodesOf(cluster, observed);
  const props = { cluster, nodes, services: observed.services };
  const isWritten = builder.write(new PublicServices(newScope(), 'Public', props));
  const exposed = nodes.filter((node) => requestedEndpointOf(cluster, node));
  if (exposed.length === 0) {
    if (!conditionOf(cluster, PUBLIC_ENDPOINT)) return true;
    return builder.markTrue(PUBLIC_ENDPOINT, 'NotRequested', 'no node has a public endpoint');
  }

  const problem = invalidEndpointOf(cluster, exposed) ?? sharedAddressOf(cluster, exposed);
  if (problem) return builder.warn(PUBLIC_ENDPOINT, problem.reason, problem.message);
  if (!isWritten)
    return builder.markFalse(PUBLIC_ENDPOINT, 'Updating', 'the Services are being written');
  const addresses = publicAddressesOf(props);
  const pending = exposed
    .filter(({ metadata }) => !Object.hasOwn(addresses, metadata.name))
    .map((node) => rpcServiceNameOf({ cluster, node }));
  if (pending.length === 0)
    return builder.markTrue(PUBLIC_ENDPOINT, 'Assigned', 'each node has an address of its own');
  const message = `no load balancer has given an address to the Service ${[...new Set(pending)].join(', ')}`;
  return builder.markFalse(PUBLIC_ENDPOINT, 'WaitingForAddress', message);
}

function invalidEndpointOf(
  cluster: GarageClusterResource,
  nodes: readonly GarageNodeResource[],
): Refusal | undefined {
  const [message] = nodes.flatMap((node) => {
    const endpoint = requestedEndpointOf(cluster, node);
    return [...(endpoint ? endpointIssuesOf(endpoint) : [])].map(
      (issue) => `${node.metadata.name}: publicEndpoint.${issue.at.join('.')} ${issue.message}`,
    );
  });
  return message ? { reason: 'InvalidEndpoint', message } : undefined;
}

/** Other sites would reach only one of the nodes that advertise one address. */
export function sharedAddressOf(
  cluster: GarageClusterResource,
  nodes: readonly GarageNodeResource[],
): Refusal | undefined {
  const addresses = nodes.map((node) => !node.spec.external && advertisedAddressOf(cluster, node));
  const shared = addresses.find((address, index) => address && addresses.indexOf(address) < index);
  if (!shared) return undefined;
  const names = nodes.filter((_, index) => addresses[index] === shared);
  return {
    reason: 'SharedAddress',
    message: `at this site (zone ${cluster.spec.zone ?? 'default'}), ${names.map(({ metadata }) => metadata.name).join(' and ')} advertise the same address, ${shared}; use {ordinal} in the tier's rpcPublicAddr, or publicEndpoint alone`,
  };
}
