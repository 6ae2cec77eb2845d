/**
 * Observes and plans a handle, which is a GarageCluster with `connectTo` in place of `storage`. A
 * handle runs no nodes. It reports on a Garage that runs elsewhere, so that buckets and keys can
 * use it.
 */
import { CLUSTER, type GarageClusterResource } from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import {
  type Children,
  conditionOf,
  type Plan,
  PlanBuilder,
  type ReconcileContext,
} from '../../../sdk/index.js';
import type { AdminApi } from '../admin/api.js';
import { type ActionResults, reportSuspension, reportRefusedAnnotations } from '../common.js';
import { ADMIN_API_READY, asConditionError, handleApiOf, ConditionError } from '../connection.js';
import { HANDLE_READY, tokenExemptionOf } from '../handle-token.js';
import { CREDENTIALS } from './credentials.js';
import { TOPOLOGY } from './layout/plan.js';
import { NODES_READY } from './node-conditions.js';
import { planClusterOperations, targetOfHandle } from './operations.js';
import { type ClusterReport, queryNodes } from './report.js';
import { ROLLOUT } from './rollout.js';
import { reportOverview } from './status.js';

export interface HandleObservation {
  readonly children: Children;
  readonly results: ActionResults;
  /** What the handle points to. It is absent until the first poll has finished. */
  readonly remote?:
    | { readonly report: ClusterReport; readonly api: AdminApi }
    | { readonly cluster: GarageClusterResource }
    | ConditionError;
}

export async function observeHandle(
  handle: GarageClusterResource,
  context: ReconcileContext,
): Promise<HandleObservation> {
  const reader = await context.cluster(undefined);
  const { children, results } = context;
  const { clusterRef, adminTokenSecretRef } = handle.spec.connectTo ?? {};
  if (clusterRef) {
    const cluster = await reader.get<GarageClusterResource>(CLUSTER, clusterRef.name);
    const problem = cluster ? 'is itself a handle on a GarageCluster' : 'not found';
    const isUsable = cluster && !cluster.spec.connectTo?.clusterRef;
    return {
      children,
      results,
      remote: isUsable
        ? { cluster }
        : new ConditionError('ClusterNotFound', `GarageCluster "${clusterRef.name}" ${problem}`),
    };
  }
  const api = await handleApiOf(reader, handle).catch(asConditionError);
  if (api instanceof ConditionError) return { children, results, remote: api };
  const secret = await reader.get(kinds.Secret, adminTokenSecretRef?.name ?? '');
  const result = context.poll({
    id: `report ${api.url} ${secret?.metadata.resourceVersion ?? ''}`,
    call: () => queryNodes(new Map([['remote', api]])),
    nextInMs: ({ overview }) => (overview?.layout.version ? 15_000 : 2000),
  });
  return { children, results, remote: result && { report: result, api } };
}

export function planHandle(
  handle: GarageClusterResource,
  { children, results, remote }: HandleObservation,
  now: Date,
): Plan {
  const builder = new PlanBuilder(handle, children);
  builder.status.tokenExemption = tokenExemptionOf(handle);
  reportRefusedAnnotations(builder);
  for (const type of [CREDENTIALS, TOPOLOGY, ROLLOUT, NODES_READY])
    builder.markTrue(type, 'ManagementHandle', 'a handle runs no nodes');

  if (remote) {
    const error = remote instanceof ConditionError ? remote : reportRemote(builder, remote);
    builder.status.phase = error ? 'Pending' : 'Running';
    for (const type of [ADMIN_API_READY, HANDLE_READY]) {
      if (error) builder.markFalse(type, error.reason, error.message);
      else builder.markTrue(type, 'Answering', 'the admin API answers');
    }
  }
  reportSuspension(builder, handle.spec.maintenance?.suspended === true);
  const { api, report } = remote && 'api' in remote ? remote : {};
  planClusterOperations(builder, targetOfHandle(handle, api, report?.overview), { results, now });
  // Without webhooks, a cluster with data can be edited into a handle. Its nodes must then be kept.
  return builder.build({ gated: true });
}

function reportRemote(
  builder: PlanBuilder<GarageClusterResource>,
  remote: { report: ClusterReport } | { cluster: GarageClusterResource },
): ConditionError | undefined {
  if ('cluster' in remote) {
    const { health, layoutVersion, endpoints } = remote.cluster.status ?? {};
    Object.assign(builder.status, { health, layoutVersion, endpoints });
    const { status, message = 'it has no status yet' } =
      conditionOf(remote.cluster, ADMIN_API_READY) ?? {};
    return status === 'True' ? undefined : new ConditionError('WaitingForCluster', message);
  }
  const { overview, errors } = remote.report;
  if (!overview) return new ConditionError('NoAnswer', [...errors.values()].join('; '));
  reportOverview(builder, overview);
  return undefined;
}
