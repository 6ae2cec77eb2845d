/**
 * Builds the fields of a GarageCluster's status from its spec, its members and Garage's overview.
 */
import {
  adminServiceSuffixOf,
  hostOf,
  selectorOf,
  tierOf,
} from '../../../../constructs/garage/names.js';
import {
  type GarageClusterResource,
  type GarageClusterStatus,
  type MemberStatus,
  portsOf,
  type Tier,
} from '../../../../crds/garage/index.js';
import type { PlanBuilder } from '../../../sdk/index.js';
import type { Health, Layout, Partition } from '../admin/types.js';
import { displayNameOf, type Member } from './members.js';
import { isUp, type Overview, storageIdsOf } from './report.js';

type Status = Partial<GarageClusterStatus>;

export function isReady(
  { role, id, unexpectedId }: Member,
  overview: Overview | undefined,
): boolean {
  return role !== undefined && !unexpectedId && overview !== undefined && isUp(overview, id);
}

export function addressesOf(cluster: GarageClusterResource, clusterDomain: string): Status {
  const { rpc, admin, ...apis } = portsOf(cluster.spec);
  const adminSocket = `${hostOf(cluster, clusterDomain, adminServiceSuffixOf(cluster))}:${admin}`;
  const sockets = Object.entries(apis).map(
    ([name, port]) => [name, `${hostOf(cluster, clusterDomain)}:${port}`] as const,
  );
  const selector = (tier?: Tier) =>
    Object.entries(selectorOf(cluster.metadata.name, tier))
      .map((label) => label.join('='))
      .join(',');
  return {
    endpoints: {
      ...Object.fromEntries(sockets),
      admin: adminSocket,
      metrics: adminSocket,
      rpc: `${hostOf(cluster, clusterDomain, '-headless')}:${rpc}`,
    },
    selector: selector(),
    scaleSelector: selector('storage'),
  };
}

export function countsOf(members: readonly Member[], overview: Overview | undefined): Status {
  const ready = members.filter((member) => isReady(member, overview));
  const count = (among: readonly Member[], tier: Tier) =>
    among.filter(({ node }) => tierOf(node) === tier).length;
  const phaseIfAnyReady = ready.length < members.length ? 'Degraded' : 'Running';
  return {
    phase: ready.length === 0 ? 'Pending' : phaseIfAnyReady,
    replicas: members.length,
    readyReplicas: ready.length,
    storageReplicas: count(members, 'storage'),
    storageReadyReplicas: count(ready, 'storage'),
    gatewayReplicas: count(members, 'gateway'),
    gatewayReadyReplicas: count(ready, 'gateway'),
    gatewayNodesNotInLayout: members
      .filter(({ node, role }) => node.spec.gateway && !role)
      .map(({ name }) => name),
  };
}

export function memberStatusOf(member: Member, overview: Overview | undefined): MemberStatus {
  const { node, name, id, role, unexpectedId, pod, report } = member;
  const peer = overview?.peers.find((each) => each.id === id);
  const { addr, hostname, garageVersion, dataPartition, metadataPartition } = { ...peer };
  return {
    name,
    uid: node.metadata.uid ?? '',
    nodeId: id,
    strangerId: unexpectedId,
    inLayout: overview && role !== undefined,
    zone: role?.zone,
    tags: role && [...role.tags],
    partitions: role?.storedPartitions ?? undefined,
    connected: peer?.isUp === true,
    address: addr ?? undefined,
    hostname: hostname ?? undefined,
    version: garageVersion ?? undefined,
    observedPodUid: report && pod?.metadata.uid,
    dataPartition: diskOf(dataPartition),
    metadataPartition: diskOf(metadataPartition),
  };
}

function diskOf(disk: Partition | null | undefined): MemberStatus['dataPartition'] {
  if (!disk?.total) return undefined;
  const { total, available } = disk;
  return { total, available, usedPercent: Math.round(100 - (100 * available) / total) };
}

function healthOf({ storageNodesUp, ...health }: Health): Status['health'] {
  const {
    status,
    knownNodes,
    connectedNodes,
    storageNodes,
    partitions,
    partitionsQuorum,
    partitionsAllOk,
  } = health;
  return {
    status,
    healthy: status === 'healthy',
    available: status !== 'unavailable',
    knownNodes,
    connectedNodes,
    storageNodes,
    storageNodesOk: storageNodesUp,
    partitions,
    partitionsQuorum,
    partitionsAllOk,
  };
}

function stagingOf({ version, roles, stagedRoleChanges, stagedParameters }: Layout): Status {
  const isStaged = stagedRoleChanges.length > 0 || Boolean(stagedParameters);
  const ids = stagedRoleChanges.map(({ id }) => id);
  const before = roles.filter(({ id }) => ids.includes(id));
  const after = stagedRoleChanges.flatMap((change) => ('remove' in change ? [] : change));
  const isIn = (among: readonly { id: string }[], id: string) =>
    among.some((role) => role.id === id);
  const layoutPreview = {
    nodesAdded: ids.filter((id) => isIn(after, id) && !isIn(before, id)),
    nodesModified: ids.filter((id) => isIn(after, id) && isIn(before, id)),
    nodesRemoved: ids.filter((id) => !isIn(after, id)),
    zonesAffected: [...new Set([...before, ...after].map(({ zone }) => zone))].sort(),
  };
  return {
    stagedRoles: ids.length,
    stagedLayoutVersion: isStaged ? version + 1 : undefined,
    layoutPreview: isStaged ? layoutPreview : undefined,
  };
}

/** Reports the health and the layout in the status and in conditions. Handles use this too. */
export function reportOverview(
  builder: PlanBuilder<GarageClusterResource>,
  overview: Overview,
  members: readonly Member[] = [],
): void {
  const { layout, history, health, peers, build } = overview;
  const storageIds = storageIdsOf(layout);
  const disks = peers.flatMap(({ id, dataPartition }) =>
    storageIds.includes(id) && dataPartition ? dataPartition : [],
  );
  const sum = (field: keyof Partition) => disks.reduce((total, disk) => total + disk[field], 0);
  const down = layout.roles
    .filter(({ id }) => !isUp(overview, id))
    .map(({ id }) => displayNameOf(members, id));
  Object.assign(builder.status, {
    // Garage has no id for a cluster, so the lowest storage node id that was first seen stands for
    // it.
    clusterId: builder.resource.status?.clusterId ?? storageIds.toSorted()[0],
    health: healthOf(health),
    buildInfo: { ...build, features: build?.features?.toSorted() },
    storageStats: {
      totalCapacity: sum('total'),
      availableCapacity: sum('available'),
      usedCapacity: sum('total') - sum('available'),
      totalPartitions: health.partitions,
      healthyPartitions: health.partitionsAllOk,
    },
    layoutVersion: layout.version,
    ...stagingOf(layout),
    layoutHistory: { ...history, versions: [...history.versions] },
    drainingNodes: peers.filter(({ draining }) => draining).length,
    unreachablePeers: down,
  } satisfies Status);

  if (down.length > 0) builder.markTrue('PeerUnreachable', 'NodesDown', `down: ${down.join(', ')}`);
  else builder.markFalse('PeerUnreachable', 'AllUp', 'every node of the layout is up');
  const summary = `${health.partitionsQuorum} of ${health.partitions} partitions have a quorum, and ${health.partitionsAllOk} every copy`;
  if (health.status === 'healthy') builder.markFalse('QuorumAtRisk', 'Healthy', summary);
  else
    builder.markTrue(
      'QuorumAtRisk',
      health.status === 'degraded' ? 'Degraded' : 'QuorumLost',
      summary,
    );
}
