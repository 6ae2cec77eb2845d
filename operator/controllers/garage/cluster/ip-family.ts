/**
 * Chooses the wildcard address on which Garage listens by default. `[::]` takes both families, but
 * cannot be bound where the kernel has no IPv6. Garage's image has no shell that could choose inside
 * the pod, so the cluster's plan chooses, and records the choice in the status for the nodes' configs.
 */
import { isIPv6 } from 'node:net';
import type { GarageClusterResource, GarageClusterStatus } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { valueAt } from '../../../../crds/schema/path.js';
import { isOfKind } from '../../../sdk/index.js';
import type { Observation } from './observe.js';

export function ipFamilyOf(
  { status }: GarageClusterResource,
  { nodeObjects, children }: Pick<Observation, 'nodeObjects' | 'children'>,
): GarageClusterStatus['ipFamily'] {
  const addresses = nodeObjects
    .filter(({ node }) => !node.spec.external)
    .map(({ pod }) => pod?.status?.podIPs?.map(({ ip }) => ip) ?? []);
  const hasIPv6 = (ips: readonly string[]) => ips.some((ip) => isIPv6(ip));
  if (addresses.some((ips) => ips.length > 0 && !hasIPv6(ips))) return 'IPv4';
  // A pod without an address proves nothing, so that replacing one does not change the choice.
  if (addresses.length > 0 && addresses.every(hasIPv6)) return 'IPv6';
  if (status?.ipFamily) return status.ipFamily;
  // The Services exist before the first pod does.
  const service = children.all.find((child) => isOfKind(child, kinds.Service));
  const family = valueAt(service, ['spec', 'ipFamilies', 0]);
  return family === 'IPv4' || family === 'IPv6' ? family : undefined;
}
