import { GarageNode, hasWorkload } from '../../../constructs/garage/garage.js';
import { extrasFault } from '../../../constructs/garage/pod-fields.js';
import { disksOfNode, isTemplated } from '../../../constructs/garage/volumes.js';
import {
  type GarageClusterResource,
  type GarageNodeResource,
  laterInNode,
  type MemberStatus,
  nodeFacts,
} from '../../../crds/garage/index.js';
import { kinds } from '../../../crds/kinds.js';
import { valueAt } from '../../../crds/schema/path.js';
import type { Children, Plan } from '../../controller.js';
import { Draft } from '../../draft.js';
import { diagnose } from '../../workloads/diagnosis.js';
import { isOfKind, uses } from '../../workloads/state.js';
import { strangerMessage } from '../cluster/layout.js';
import { NODE_ID_ANNOTATION } from '../cluster/members.js';
import { findingsOf, newScope, reportLater, reportSuspension, type Results } from '../common.js';
import { isRunning, type Pod, type StatefulSet } from '../pods.js';
import { type ClaimedDisk, planAttributes, planGrowth } from './claims.js';

export const WORKLOAD = 'WorkloadReady';
export const JOINED = 'Joined';

export interface Observation {
  readonly children: Children;
  readonly results: Results;
  /** With the factor that is in force. */
  readonly cluster?: GarageClusterResource;
  /** Absent until the cluster's credentials and config both exist. */
  readonly credentialsSecretName?: string;
  readonly pod?: Pod;
  /** Why the StatefulSet cannot make its pod. */
  readonly podRefusal?: string;
  readonly disks: readonly ClaimedDisk[];
}

type NodeDraft = Draft<GarageNodeResource>;

export function memberIn(
  cluster: GarageClusterResource | undefined,
  node: GarageNodeResource,
): MemberStatus | undefined {
  return cluster?.status?.members?.find(({ uid }) => uid === node.metadata.uid);
}

/** A node looks after its pod and its claims. Its role is the cluster's to write. */
export function plan(node: GarageNodeResource, observed: Observation, now: Date): Plan {
  const { cluster, disks, results, pod } = observed;
  const draft = new Draft(node, observed.children);
  const suspended = [node, cluster].some((each) => each?.spec.maintenance?.suspended);
  reportLater(draft, laterInNode(node));
  reportSuspension(draft, suspended);
  reportMembership(draft, cluster);

  const written = planWorkload(draft, observed);
  draft.keep(
    ...draft.children.all.filter(
      (child) => isOfKind(child, kinds.ConfigMap) && pod && uses(pod, child),
    ),
  );
  if (written && hasWorkload(node)) {
    planGrowth(draft, disks, results);
    planAttributes(draft, disks, results, now);
  }
  return suspended ? findingsOf(draft) : draft.finish({ gated: !written || !hasWorkload(node) });
}

/** Returns whether the StatefulSet is as it should be, whatever its pod does. */
function planWorkload(draft: NodeDraft, observed: Observation): boolean {
  const node = draft.resource;
  const { cluster, credentialsSecretName, pod } = observed;
  const subject = `GarageCluster "${node.spec.clusterRef.name}"`;
  if (!cluster?.spec.storage)
    return draft.fail(
      WORKLOAD,
      'ClusterNotFound',
      `${subject} ${cluster ? 'has no storage' : 'not found'}`,
    );
  if (node.spec.external) return draft.pass(WORKLOAD, 'External', 'the node runs elsewhere');
  if (!hasWorkload(node))
    return draft.fail(
      WORKLOAD,
      'NotSupportedYet',
      'a node-local pool is not supported yet, so no pod is made',
    );
  if (!credentialsSecretName)
    return draft.fail(
      WORKLOAD,
      'WaitingForCluster',
      `${subject} has yet to write its config and credentials`,
    );

  const live = draft.live<StatefulSet>(kinds.StatefulSet);
  if (live && swapsVolumes(node, live)) {
    return draft.warn(
      WORKLOAD,
      'VolumesChanged',
      'the spec names other volumes than the node has, so its StatefulSet is left alone; undo the change',
    );
  }
  const fault = extrasFault({ cluster, node });
  if (fault) return draft.warn(WORKLOAD, 'InvalidPodExtras', `${fault}, so no template is written`);
  if (!draft.write(new GarageNode(newScope(), 'Node', { cluster, node, credentialsSecretName }))) {
    return draft.fail(WORKLOAD, 'Updating', 'the StatefulSet is being written');
  }
  if (pod && isRunning(pod))
    return draft.pass(WORKLOAD, 'Running', `pod ${pod.metadata.name} is running`);
  const advice = { resourcesField: 'the resources of its tier or GarageNode', secrets: [] };
  const cause = (pod ? diagnose([pod], advice) : observed.podRefusal) ?? 'its pod has yet to start';
  draft.fail(WORKLOAD, 'PodNotRunning', cause);
  return true;
}

/** Admission refuses this too, but the operator may run without its webhooks. */
function swapsVolumes(node: GarageNodeResource, { spec }: StatefulSet): boolean {
  const templates = (spec.volumeClaimTemplates ?? []).map(({ metadata }) => metadata.name);
  const disks = disksOfNode(node);
  const claimIn = (name: string) =>
    valueAt(
      spec.template.spec.volumes?.find((volume) => volume.name === name),
      ['persistentVolumeClaim', 'claimName'],
    );
  return (
    String(templates.toSorted()) !==
      String(
        disks
          .filter(isTemplated)
          .map(({ name }) => name)
          .sort(),
      ) || disks.some(({ name, existingClaim = '' }) => (claimIn(name) ?? '') !== existingClaim)
  );
}

function reportMembership(draft: NodeDraft, cluster: GarageClusterResource | undefined): boolean {
  const member = memberIn(cluster, draft.resource);
  draft.status.phase = 'Pending';
  if (!member)
    return draft.fail(JOINED, 'WaitingForCluster', 'its GarageCluster has yet to see it');
  const { name, uid, strangerId, departure, ...facts } = member;
  const { nodeId = '', inLayout, connected } = facts;
  const cleared = Object.fromEntries(Object.keys(nodeFacts).map((field) => [field, undefined]));
  Object.assign(draft.status, cleared, facts, { layoutVersion: cluster?.status?.layoutVersion });
  if (inLayout) draft.annotations[NODE_ID_ANNOTATION] = nodeId;
  if (inLayout === true || strangerId) draft.status.phase = 'Degraded';

  if (strangerId)
    return draft.warn(JOINED, 'NodeIdChanged', strangerMessage(name, nodeId, strangerId));
  if (!connected) return draft.fail(JOINED, 'NotConnected', 'the other nodes do not reach it');
  if (!inLayout)
    return draft.fail(JOINED, 'NoRole', cluster?.status?.layoutDiagnosis ?? 'it has no role yet');
  draft.status.phase = 'Ready';
  return draft.pass(JOINED, 'InLayout', 'it is connected and has its role');
}
