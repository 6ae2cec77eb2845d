/**
 * Stops one node of a pool for work on its disks, while it keeps its role. A pool that has only as many
 * nodes as the factor cannot drain one, so this is its way to have a disk replaced. The decision is
 * stored in the status, from which the node's StatefulSet gets its replicas.
 */
import { poolNodeNameOf } from '../../../../../constructs/garage/pool-nodes.js';
import {
  clusterAnnotations,
  factorOf,
  type GarageClusterResource,
} from '../../../../../crds/garage/index.js';
import { conditionOf, type PlanBuilder } from '../../../../sdk/index.js';
import { displayNameOf, isHandingOver, type Member } from '../members.js';
import type { Refusal } from '../refusals.js';
import { isDraining, isUp, type Overview, storageIdsOf } from '../report.js';

const OUT_OF_SERVICE = 'NodeOutOfService';

const { outOfService, acknowledgeUnverified, verifyRedundancy } = clusterAnnotations;

/** @param overview It is absent if no node answers. */
export function planOutOfService(
  builder: PlanBuilder,
  cluster: GarageClusterResource,
  members: readonly Member[],
  overview: Overview | undefined,
): boolean {
  const request = outOfService.valueIn(cluster);
  builder.status.outOfServiceNode = undefined;
  if (!request) {
    if (conditionOf(cluster, OUT_OF_SERVICE))
      builder.markFalse(OUT_OF_SERVICE, 'NotRequested', 'no node is out of service');
    return false;
  }
  const name = poolNodeNameOf(cluster, request.pool, request.host);
  const member = members.find((each) => each.name === name);
  if (!member) {
    const message = `the pool ${request.pool} has no node on ${request.host}`;
    return builder.warn(OUT_OF_SERVICE, 'UnknownNode', message);
  }
  // Stopping the node ends the health and the proof that allowed it, so they are not asked again.
  const isGranted = cluster.status?.outOfServiceNode === name;
  const refusal = isGranted
    ? undefined
    : (availabilityRefusalOf(cluster, member, members, overview) ??
      proofRefusalOf(cluster, member));
  if (refusal)
    return builder.markFalse(
      OUT_OF_SERVICE,
      refusal.reason,
      `${name} keeps running: ${refusal.message}`,
    );

  builder.status.outOfServiceNode = name;
  if (member.pod || member.workload?.spec.replicas !== 0)
    return builder.markFalse(OUT_OF_SERVICE, 'Stopping', `the pod of ${name} has yet to end`);
  const caveat = factorOf(cluster.spec) === 1 ? '; its folders hold the only copy of its data' : '';
  const message = `${name} is stopped, and keeps its role as ${member.id ?? ''}${caveat}`;
  return builder.markTrue(OUT_OF_SERVICE, 'Stopped', message);
}

function availabilityRefusalOf(
  cluster: GarageClusterResource,
  member: Member,
  members: readonly Member[],
  overview: Overview | undefined,
): Refusal | undefined {
  if (!overview) return { reason: 'NodesDown', message: 'no node answers' };
  // A node whose own time out of service has just ended may still count as up.
  const isStopped = (id: string) =>
    members.some((each) => each.id === id && each.workload && !each.report);
  const down = storageIdsOf(overview.layout)
    .filter((id) => id !== member.id && (!isUp(overview, id) || isStopped(id)))
    .map((id) => displayNameOf(members, id));
  if (down.length > 0)
    return { reason: 'NodesDown', message: `${down.join(', ')} must be up first` };
  if (isDraining(overview) || isHandingOver(cluster, members))
    return { reason: 'Draining', message: 'data is moving between nodes' };
  return undefined;
}

function proofRefusalOf(cluster: GarageClusterResource, { id = '' }: Member): Refusal | undefined {
  const acknowledged = acknowledgeUnverified.valueIn(cluster);
  if (acknowledged === id) return undefined;
  if (acknowledged) {
    const message = `${acknowledgeUnverified.key} names another id than its own, ${id}`;
    return { reason: 'WrongNodeId', message };
  }
  // A proof with the reason `VerifiedLocal` says nothing of the copies at other sites.
  const proof = conditionOf(cluster, 'FullyReplicated');
  if (proof?.status === 'True' && proof.reason === 'Verified') return undefined;
  return {
    reason: 'NotVerified',
    message: `nothing shows that other nodes hold its data; give ${verifyRedundancy.key} a new value, or go without the proof with ${acknowledgeUnverified.key}=${id}`,
  };
}
