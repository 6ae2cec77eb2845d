/**
 * Takes over a cluster that the upstream operator made. Its objects have this operator's names and an
 * owner reference, so the loop adopts them and the rollout replaces the pods. This module holds the
 * clusters for which that would lose data, and clears away what only the upstream operator used.
 */
import { rpcSecretRefOf } from '../../../../../constructs/garage/credentials.js';
import { tierOf } from '../../../../../constructs/garage/names.js';
import {
  type GarageClusterResource,
  IMAGE_USER_ANNOTATION,
  isAuto,
  SERVING_LABEL,
} from '../../../../../crds/garage/index.js';
import { kinds } from '../../../../../crds/kinds.js';
import { controllerOf, type KubeObject } from '../../../../../crds/object.js';
import { type Action, conditionOf, type PlanBuilder } from '../../../../sdk/index.js';
import type { AdminApi } from '../../admin/api.js';
import { action } from '../../common.js';
import { NODES_READY } from '../node-conditions.js';
import type { Observation } from '../observe.js';
import type { Refusal } from '../refusals.js';
import {
  CLAIM_FINALIZER,
  isUpstreamAutoNode,
  isUpstreamPod,
  lacksServingLabel,
  upstreamTokenNamesOf,
} from './upstream.js';

const TAKEN_OVER = 'TakenOver';
const LEGACY_MIGRATED = 'LegacySTSMigrated';

type ClusterPlanBuilder = PlanBuilder<GarageClusterResource>;

/** Returns false if nothing of the cluster may be changed. */
export function planTakeover(builder: ClusterPlanBuilder, observed: Observation): boolean {
  const cluster = builder.resource;
  const pods = observed.podsAndWorkloads.filter(isUpstreamPod);
  const hold =
    legacyRefusalOf(builder, observed) ??
    (pods.length > 0 ? secretRefusalOf(cluster, observed) : undefined);
  if (hold) {
    builder.markFalse(NODES_READY, 'TakeoverHeld', hold.message);
    builder.noteFault(NODES_READY, hold.reason);
    return builder.warn(TAKEN_OVER, hold.reason, hold.message);
  }

  builder.actions.push(...pods.filter(lacksServingLabel).map(labelAsServing));
  builder.actions.push(...observed.claims.flatMap(releaseClaim));
  const isUpstream =
    pods.length > 0 ||
    observed.nodeObjects.some(
      ({ node }) => isUpstreamAutoNode(node) && isAuto(cluster.spec, tierOf(node)),
    );
  if (isUpstream && cluster.metadata.annotations?.[IMAGE_USER_ANNOTATION] === undefined)
    builder.annotations[IMAGE_USER_ANNOTATION] = 'true';
  if (isUpstream) reportProgress(builder, observed, pods);
  else if (conditionOf(cluster, TAKEN_OVER)?.status === 'False') finish(builder, observed);
  return true;
}

/** Old releases ran all storage pods in one StatefulSet, whose claims no GarageNode would mount. */
function legacyRefusalOf(builder: ClusterPlanBuilder, observed: Observation): Refusal | undefined {
  const { name } = builder.resource.metadata;
  if (!observed.upstreamWorkloads?.includes(name)) {
    if (conditionOf(builder.resource, LEGACY_MIGRATED))
      builder.markTrue(LEGACY_MIGRATED, 'Completed', 'each node has a StatefulSet of its own');
    return undefined;
  }
  const message = `the StatefulSet ${name} has the legacy layout; let the upstream operator migrate it to GarageNodes first`;
  builder.markFalse(LEGACY_MIGRATED, 'Failed', message);
  return { reason: 'LegacyStatefulSet', message };
}

/** A new secret would split the cluster at the first restart. */
function secretRefusalOf(
  cluster: GarageClusterResource,
  observed: Observation,
): Refusal | undefined {
  const { name } = rpcSecretRefOf(cluster);
  const isGenerated = !cluster.spec.network?.rpcSecretRef && !cluster.spec.connectTo;
  if (!isGenerated || observed.sources.secrets?.[name] || observed.credentialsNames.length > 0)
    return undefined;
  const message = `the Secret ${name}, with which the pods were started, is missing; restore it`;
  return { reason: 'RpcSecretMissing', message };
}

function labelAsServing(pod: KubeObject): Action {
  return action(`label ${pod.metadata.name} as serving`, (client) =>
    client.patch(kinds.Pod, pod, { metadata: { labels: { [SERVING_LABEL]: 'true' } } }),
  );
}

function releaseClaim(claim: KubeObject): Action[] {
  const { name, finalizers: all = [] } = claim.metadata;
  const finalizers = all.filter((each) => !CLAIM_FINALIZER.test(each));
  if (finalizers.length === all.length) return [];
  return [
    action(`remove the upstream operator's finalizer from ${name}`, (client) =>
      client.patch(kinds.PersistentVolumeClaim, claim, { metadata: { finalizers } }),
    ),
  ];
}

function reportProgress(
  builder: ClusterPlanBuilder,
  { upstreamWorkloads = [] }: Observation,
  pods: readonly KubeObject[],
): boolean {
  const daemonSet = pods
    .map(({ metadata }) => controllerOf(metadata))
    .find((owner) => owner?.kind === kinds.DaemonSet.kind);
  const names = pods.map(({ metadata }) => metadata.name).sort();
  const restarts =
    names.length > 0
      ? `these pods restart, one at a time: ${names.join(', ')}`
      : 'the GarageNodes are being written';
  if (daemonSet) {
    const message = `a pool's pods wait for "kubectl delete daemonset ${daemonSet.name} --cascade=orphan"; ${restarts}`;
    return builder.warn(TAKEN_OVER, 'DaemonSetExists', message);
  }
  if (upstreamWorkloads.length > 0) {
    const message = `GarageNodes replace the gateways of the StatefulSet ${upstreamWorkloads.join(', ')}; delete it once they are ready`;
    return builder.warn(TAKEN_OVER, 'GatewayStatefulSetExists', message);
  }
  return builder.markFalse(TAKEN_OVER, 'Restarting', restarts);
}

/** The upstream operator's tokens never expire, and a backup may hold their Secrets. */
function finish(builder: ClusterPlanBuilder, { nodeObjects, report, results }: Observation): void {
  const id = "revoke the upstream operator's admin tokens";
  const { value: isRevoked, error } = results.get(id) ?? {};
  if (isRevoked) {
    builder.markTrue(TAKEN_OVER, 'Completed', 'nothing of the upstream operator is in use');
    return;
  }
  const api = nodeObjects.find(({ node }) => node.metadata.name === report?.overview?.via)?.api;
  if (api) builder.actions.push({ id, run: () => revokeTokens(api, builder.resource) });
  builder.markFalse(TAKEN_OVER, 'RevokingTokens', error ?? `about to ${id}`);
}

async function revokeTokens(api: AdminApi, cluster: GarageClusterResource): Promise<true> {
  const names = upstreamTokenNamesOf(cluster);
  const tokens = await api.get<{ id?: string | null; name: string }[]>('ListAdminTokens');
  for (const { id, name } of tokens) {
    if (id && names.includes(name)) await api.post('DeleteAdminToken', {}, { id });
  }
  return true;
}
