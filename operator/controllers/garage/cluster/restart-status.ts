/**
 * Shows in the status which pod is being replaced, and which claims are passing from a deleted
 * GarageNode to its successor. These fields are for people and their tools. No plan depends on them,
 * because each pass finds the same facts in the live objects.
 */
import { CONFIG_VOLUME } from '../../../../constructs/garage/config.js';
import type { GarageClusterResource, GarageClusterStatus } from '../../../../crds/garage/index.js';
import type { KubeObject } from '../../../../crds/object.js';
import type { PlanBuilder } from '../../../sdk/index.js';
import type { Member } from './members.js';
import type { Overview } from './report.js';
import { isReady } from './status.js';

type Restart = GarageClusterStatus['storageRollout'];
type Handoffs = GarageClusterStatus['autoModePvcHandoffs'];

/** Returns the value of `status.storageRollout` for a restart that this plan begins. */
export function restartOf(cluster: KubeObject, { node, name, id, pod, workload }: Member): Restart {
  const { volumes = [] } = workload?.spec.template.spec ?? {};
  const configName = volumes.find((volume) => volume.name === CONFIG_VOLUME)?.configMap?.name;
  return {
    garageNodeName: name,
    garageNodeUid: node.metadata.uid,
    garageNodeGeneration: node.metadata.generation,
    garageNodeId: id,
    clusterGeneration: cluster.metadata.generation,
    nodeLocalPoolName: node.spec.nodeLocalPoolName,
    kubernetesNodeName: pod?.spec.nodeName,
    workloadUid: workload?.metadata.uid,
    persistentVolumeClaims: node.status?.managedPVCs,
    previousPodUid: pod?.metadata.uid,
    desiredPodSpecHash: workload?.status?.updateRevision?.split('-').at(-1),
    desiredConfigHash: configName?.split('-').at(-1),
  };
}

/** Carries both fields on from the last pass. The plan calls this before it begins another restart. */
export function reportRestarts(
  { resource, status }: PlanBuilder<GarageClusterResource>,
  members: readonly Member[],
  overview: Overview | undefined,
  claims: readonly KubeObject[],
): void {
  const isBack = (member: Member) => member.report !== undefined && isReady(member, overview);
  const { storageRollout, autoModePvcHandoffs } = resource.status ?? {};
  status.storageRollout = continuedRestart(storageRollout, members, isBack);
  const handoffs = continuedHandoffs(autoModePvcHandoffs, members, isBack).filter(({ pvcUid }) =>
    claims.some(({ metadata }) => metadata.uid === pvcUid),
  );
  status.autoModePvcHandoffs = handoffs.length > 0 ? handoffs : undefined;
}

function continuedRestart(
  restart: Restart,
  members: readonly Member[],
  isBack: (member: Member) => boolean,
): Restart {
  const member = members.find(({ node }) => node.metadata.uid === restart?.garageNodeUid);
  if (!restart || !member) return undefined;
  const { pod } = member;
  if (pod?.metadata.uid === restart.previousPodUid)
    return pod?.metadata.deletionTimestamp ? restart : undefined;
  if (pod && isBack(member)) return undefined;
  return { ...restart, recoveryPodName: pod?.metadata.name, recoveryPodUid: pod?.metadata.uid };
}

function continuedHandoffs(
  earlier: Handoffs = [],
  members: readonly Member[],
  isBack: (member: Member) => boolean,
): NonNullable<Handoffs> {
  const begun = members
    .filter(({ node, leaving }) => node.metadata.deletionTimestamp && !leaving)
    .flatMap(({ node, name: slotName }) =>
      (node.status?.managedPVCs ?? []).map(({ name: pvcName, uid: pvcUid }) => ({
        slotName,
        pvcName,
        pvcUid,
        previousGarageNodeUid: node.metadata.uid,
      })),
    );
  const byClaim = new Map([...earlier, ...begun].map((handoff) => [handoff.pvcName, handoff]));
  return [...byClaim.values()].flatMap((handoff) => {
    const successor = members.find(
      ({ name, node }) =>
        name === handoff.slotName && node.metadata.uid !== handoff.previousGarageNodeUid,
    );
    if (successor && isBack(successor)) return [];
    return { ...handoff, replacementGarageNodeUid: successor?.node.metadata.uid };
  });
}
