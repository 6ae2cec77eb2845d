/** The conditions and status fields that say how a GarageCluster stands with the other sites. */
import { advertisedAddressOf } from '../../../../../constructs/garage/public-address.js';
import {
  type GarageClusterResource,
  isFederated,
  sharesLayout,
} from '../../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../../sdk/index.js';
import { type LayoutContext, type Member, namesOf } from '../members.js';
import { sharedAddressOf } from './public-endpoint.js';
import type { Refusal } from '../refusals.js';
import { isUp, type Overview, storageIdsOf } from '../report.js';
import type { Site } from './report.js';
import { isAtFault, isSilent } from './checks.js';

const CONFIGURED = 'FederationConfigured';
const HEALTHY = 'RemoteClustersHealthy';
const CONNECTED = 'GatewayConnected';

interface SitesContext {
  readonly builder: PlanBuilder<GarageClusterResource>;
  readonly cluster: GarageClusterResource;
  readonly members: readonly Member[];
  readonly overview?: Overview;
  readonly sites: readonly Site[];
}

function nodesOf(members: readonly Member[]) {
  return members.map(({ node }) => node);
}

/**
 * Returns the reason why this site must neither stage nor apply. A silent site holds back only the
 * first layout, because it may have one already.
 */
export function sitesRefusalOf(context: LayoutContext): Refusal | undefined {
  const { cluster, members, overview, sites = [] } = context;
  if (!sharesLayout(cluster.spec)) return undefined;
  const isFirst = overview.layout.version === 0;
  const problem =
    sharedAddressOf(cluster, nodesOf(members)) ??
    sites.find((site) => site.problem && !isSilent(site))?.problem ??
    (isFirst ? sites.find((site) => site.problem)?.problem : undefined);
  if (problem) return { ...problem, message: `the layout is left alone: ${problem.message}` };
  const awaitsLayout = !cluster.spec.storage || sites.some(({ report }) => report?.layout.version);
  if (!isFirst || !awaitsLayout) return undefined;
  return {
    reason: 'WaitingForLayout',
    message:
      'the layout arrives once a node of the other site can connect to a node here; if none can, set rpcPublicAddr or publicEndpoint',
  };
}

export function reportSites(context: SitesContext): void {
  const { builder, cluster, sites } = context;
  // After a restart of the operator, the conditions keep their values until each site is asked.
  if (sites.some(({ answer }) => !answer)) return;
  if (cluster.spec.connectTo) reportGateway(context);
  else if (isFederated(cluster.spec)) {
    reportAddresses(context);
    reportRemotes(context);
  } else {
    builder.status.remoteClusters = undefined;
    for (const type of [CONFIGURED, HEALTHY].filter((each) => conditionOf(cluster, each)))
      builder.markTrue(type, 'NotFederated', 'remoteClusters names no other site');
  }
}

function reportAddresses({ builder, cluster, members }: SitesContext): boolean {
  const shared = sharedAddressOf(cluster, nodesOf(members));
  if (shared) return builder.warn(CONFIGURED, shared.reason, shared.message);
  const unknown = members.find(({ node }) => {
    const name = node.spec.external?.remoteClusterRef?.name;
    return name && !cluster.spec.remoteClusters?.some((remote) => remote.name === name);
  });
  if (unknown) {
    const message = `external.remoteClusterRef of ${unknown.name} names no entry of remoteClusters, so the node is not connected`;
    return builder.warn(CONFIGURED, 'UnknownSite', message);
  }
  const without = members.filter(
    ({ node }) => !node.spec.external && !advertisedAddressOf(cluster, node),
  );
  if (without.length === 0 || cluster.spec.network?.rpcPublicAddrSubnet)
    return builder.markTrue(CONFIGURED, 'Configured', 'each node advertises its own address');
  const message = `other sites must be able to reach the pod addresses of ${namesOf(without)}; otherwise set rpcPublicAddr or publicEndpoint`;
  return builder.markFalse(CONFIGURED, 'NoPublicAddress', message);
}

function reportRemotes({ builder, cluster, members, overview, sites }: SitesContext): boolean {
  const remotes = sites.map(({ name, remote, report, problem }) => {
    const roles = (overview?.layout.roles ?? []).filter(({ id, zone }) => {
      const spec = members.find((member) => member.id === id)?.node.spec;
      const named = spec?.external?.remoteClusterRef?.name;
      return named ? named === name : zone === remote?.zone && (!spec || spec.external);
    });
    const last = cluster.status?.remoteClusters?.find((each) => each.name === name);
    return {
      name,
      zone: remote?.zone ?? '',
      nodes: roles.length,
      healthyNodes: roles.filter(({ id }) => overview && isUp(overview, id)).length,
      connected: !problem,
      lastSeen: report?.seenAt ?? last?.lastSeen,
    };
  });
  builder.status.remoteClusters = remotes;

  const troubled = sites.filter(({ problem }) => problem);
  const fault = troubled.find(isAtFault)?.problem;
  const message = troubled.map(({ problem }) => problem?.message).join('; ');
  if (fault) return builder.warn(HEALTHY, fault.reason, message);
  if (troubled[0]?.problem) return builder.markFalse(HEALTHY, troubled[0].problem.reason, message);
  const lines = remotes
    .filter(({ nodes, healthyNodes }) => healthyNodes < nodes)
    .map(
      ({ name, nodes, healthyNodes }) => `site ${name}: ${healthyNodes} of ${nodes} nodes are up`,
    );
  if (lines.length > 0) return builder.markFalse(HEALTHY, 'NodesDown', lines.join('; '));
  return builder.markTrue(HEALTHY, 'AllConnected', 'every site answers, and its nodes are up');
}

function reportGateway({ builder, cluster, members, overview, sites }: SitesContext): boolean {
  const [site] = sites;
  const shared = sharedAddressOf(cluster, nodesOf(members));
  if (shared) return builder.warn(CONNECTED, shared.reason, shared.message);
  if (site?.problem) {
    const { reason, message } = site.problem;
    if (!isAtFault(site)) return builder.markFalse(CONNECTED, reason, message);
    return builder.warn(CONNECTED, reason, message);
  }
  // Without an admin API to ask, any peer that is not one of ours belongs to the other side.
  const isForward = overview?.peers.some(
    (peer) => peer.isUp && !members.some(({ id }) => id === peer.id),
  );
  if (!overview || !isForward)
    return builder.markFalse(
      CONNECTED,
      'NotConnected',
      'no node of the storage cluster is reached',
    );

  const hasLayout = storageIdsOf(overview.layout).length > 0;
  const unreached = members.filter(
    ({ id, leaving }) => !leaving && !(site?.report ? isUp(site.report, id) : hasLayout),
  );
  if (unreached.length === 0)
    return builder.markTrue(CONNECTED, 'Bidirectional', 'both sides reach each other');
  const addresses = unreached.flatMap(({ node }) => advertisedAddressOf(cluster, node) ?? []);
  const cause = `the storage cluster does not reach ${namesOf(unreached)}`;
  if (addresses.length > 0)
    return builder.markFalse(
      CONNECTED,
      'PartiallyConnected',
      `${cause} at ${addresses.join(', ')}`,
    );
  const message = `${cause}, for which no address is set; Garage sends layouts and keys only to a node that it reaches`;
  return builder.markTrue(CONNECTED, 'ForwardOnly', message);
}
