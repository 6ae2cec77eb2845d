/**
 * Restarts outdated pods one at a time, and only while the other nodes can serve without them. Each
 * node has a StatefulSet of its own with the `OnDelete` strategy, so Kubernetes never replaces a
 * pod because of a new template.
 */
import { childrenOf } from '../../../../constructs/child.js';
import { hasWorkload } from '../../../../constructs/garage/garage.js';
import { GarageWorkload } from '../../../../constructs/garage/workload.js';
import { CLUSTER_LABEL, type GarageClusterResource } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { controllerOf } from '../../../../crds/object.js';
import { objectPath } from '../../../../crds/paths.js';
import {
  type Action,
  type ApiClient,
  appliedHashOf,
  hasStatus,
  manifestHashOf,
  type PlanBuilder,
} from '../../../sdk/index.js';
import type { ClusterStatus } from '../admin/types.js';
import { action, newScope } from '../common.js';
import { isRunning, type Pod } from '../pods.js';
import { membersInOtherMode, runsInOtherMode } from './layout/consistency.js';
import { consistencyModeOf, CONSISTENT } from './effective-spec.js';
import {
  displayNameOf,
  isHandingOver,
  type Member,
  namesOf,
  type LayoutContext,
} from './members.js';
import { areAllConnected } from './peers.js';
import { isDraining, isUp, storageIdsOf } from './report.js';
import { restartOf } from './restart-status.js';
import { isDaemonSetPodOf } from './takeover/upstream.js';

export const ROLLOUT = 'StorageRolloutReady';

export interface RolloutState {
  /** The members whose StatefulSet does not have the latest template yet. */
  readonly pending: readonly Member[];
  /** The members whose pod is older than the template of its StatefulSet. */
  readonly outdated: readonly (Member & { readonly pod: Pod })[];
}

export function rolloutStateOf(
  cluster: GarageClusterResource,
  members: readonly Member[],
  credentialsSecretName: string,
): RolloutState {
  // A deleted node is restarted only to change its consistency mode, without which it cannot leave.
  const needsMode = (member: Member) =>
    member.leaving && consistencyModeOf(cluster) === CONSISTENT && runsInOtherMode(member);
  const managed = members.filter(
    (member) =>
      hasWorkload(member.node) &&
      !member.frozen &&
      (!member.node.metadata.deletionTimestamp || needsMode(member)),
  );
  const isWritten = ({ node, workload }: Member) =>
    workload?.status?.observedGeneration === workload?.metadata.generation &&
    childrenOf(
      new GarageWorkload(newScope(), 'Workload', { cluster, node, credentialsSecretName }),
    ).every((child) => manifestHashOf(child) === appliedHashOf(workload));
  // A pool's pod from the upstream operator has to end before its StatefulSet can be made.
  const isOrphan = ({ node, pod }: Member) =>
    pod !== undefined && isDaemonSetPodOf(node, pod) && !controllerOf(pod.metadata);
  const written = managed.filter((member) => isOrphan(member) || isWritten(member));
  return {
    pending: managed.filter((member) => !written.includes(member)),
    outdated: written.flatMap(({ pod, ...member }) =>
      pod &&
      pod.metadata.labels?.['controller-revision-hash'] !== member.workload?.status?.updateRevision
        ? { ...member, pod }
        : [],
    ),
  };
}

/** @param context It is absent if no node answers. */
export function planRollout(
  builder: PlanBuilder,
  { pending, outdated }: RolloutState,
  context: LayoutContext | undefined,
): boolean {
  if (outdated.length === 0) {
    return pending.length > 0
      ? builder.markFalse(
          ROLLOUT,
          'Updating',
          `waiting for the StatefulSets of ${namesOf(pending)}`,
        )
      : builder.markTrue(ROLLOUT, 'UpToDate', 'every pod has the latest template');
  }
  const notTerminating = outdated.filter(({ pod }) => !pod.metadata.deletionTimestamp);
  // Deleting a pod that does not run costs no availability, and lets a bad template be undone.
  const broken = notTerminating.filter(({ pod }) => !isRunning(pod));
  builder.actions.push(
    ...broken.map(({ pod }) =>
      action(`replace ${pod.metadata.name}`, (client) => deletePod(client, pod)),
    ),
  );

  // A node that is down is restarted first, which costs no availability. A leaving node is
  // restarted last, because the other restarts do not wait for a leaving node that is down.
  const next =
    notTerminating.find(({ id }) => context && !isUp(context.overview, id)) ??
    notTerminating.find(({ leaving }) => !leaving) ??
    notTerminating[0];
  if (!next || broken.length > 0)
    return builder.markFalse(ROLLOUT, 'Restarting', `${namesOf(outdated)} have yet to restart`);
  const blocker = context ? whyNotRestart(context, next) : 'no node answers';
  if (blocker)
    return builder.markFalse(
      ROLLOUT,
      'WaitingForQuorum',
      `${next.name} is not restarted yet: ${blocker}`,
    );
  if (context) builder.actions.push(restart(context, next));
  builder.status.storageRollout = restartOf(builder.resource, next);
  return builder.markFalse(ROLLOUT, 'Restarting', `${namesOf(outdated)} have yet to restart`);
}

/** Whether this rollout brings the mode that removals wait for. It then must not wait for them. */
function unblocksRemovals(context: LayoutContext): boolean {
  return (
    consistencyModeOf(context.cluster) === CONSISTENT && membersInOtherMode(context).length > 0
  );
}

/**
 * Returns the ids of dead nodes that are being removed or replaced, and that keep their roles until
 * this rollout ends. Waiting for them would block the rollout forever.
 */
function abandonedIdsOf(context: LayoutContext): Set<string | undefined> {
  const { members, overview } = context;
  if (!unblocksRemovals(context)) return new Set();
  const ids = members.flatMap(({ id, lostId, leaving }) => lostId ?? (leaving ? (id ?? []) : []));
  return new Set(ids.filter((id) => !isUp(overview, id)));
}

/** Returns the ids of the storage nodes that must be up while `member` restarts. */
function requiredPeersOf(context: LayoutContext, member: Member): string[] {
  const abandoned = abandonedIdsOf(context);
  return storageIdsOf(context.overview.layout).filter(
    (id) => id !== member.id && !abandoned.has(id),
  );
}

function whyNotRestart(context: LayoutContext, next: Member): string | undefined {
  const { cluster, members, overview } = context;
  const abandoned = abandonedIdsOf(context);
  const others = members.filter(
    ({ name, id, drained }) => name !== next.name && !drained && !abandoned.has(id),
  );
  const unanswered = others.filter(
    ({ node, report, frozen }) => hasWorkload(node) && !report && !(frozen && node.spec.gateway),
  );
  if (unanswered.length > 0) return `${namesOf(unanswered)} must answer first`;
  const down = requiredPeersOf(context, next).filter((id) => !isUp(overview, id));
  if (down.length > 0)
    return `${down.map((id) => displayNameOf(members, id)).join(', ')} must be up first`;
  if (overview.layout.version > 0 && !areAllConnected(others))
    return 'the other nodes have yet to meet';
  // A node that is down is restarted even while data moves, because the move may be waiting for it.
  const isMoving =
    isDraining(overview) || (isHandingOver(cluster, members) && !unblocksRemovals(context));
  return isMoving && isUp(overview, next.id) ? 'data is moving between nodes' : undefined;
}

/**
 * Checks the other nodes once more before the deletion, because the report and the caches may not
 * show the previous restart yet.
 */
function restart(context: LayoutContext, member: Member & { readonly pod: Pod }): Action {
  const { api, members, cluster } = context;
  const { namespace, name } = cluster.metadata;
  return action(`restart ${member.name}`, async (client) => {
    const { items } = await client.list(kinds.Pod, {
      namespace,
      labelSelector: `${CLUSTER_LABEL}=${name}`,
    });
    const liveUids = items
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(({ metadata }) => metadata.uid);
    if (members.some(({ pod }) => pod && !liveUids.includes(pod.metadata.uid))) return;
    const { nodes: peers } = await api.get<ClusterStatus>('GetClusterStatus');
    if (requiredPeersOf(context, member).every((id) => isUp({ peers }, id)))
      await deletePod(client, member.pod);
  });
}

/**
 * Deletes the pod only if it is unchanged since the plan saw it. Otherwise the next pass decides.
 */
export async function deletePod(client: ApiClient, { metadata }: Pod): Promise<void> {
  const { uid, resourceVersion } = metadata;
  await client
    .json({
      method: 'DELETE',
      path: objectPath(kinds.Pod, metadata),
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ preconditions: { uid, resourceVersion } }),
    })
    .catch((error: unknown) => {
      if (!hasStatus(error, 404, 409)) throw error;
    });
}
