/**
 * Plans a GarageCluster's config, Services, monitor and GarageNodes. `plan.ts` calls this in every
 * pass, since none of it needs an answer from Garage.
 */
import { GarageCluster } from '../../../../constructs/garage/garage.js';
import { tierOf } from '../../../../constructs/garage/names.js';
import { isPoolNode } from '../../../../constructs/garage/pool-nodes.js';
import {
  factorOf,
  type GarageClusterResource,
  type GarageNodeResource,
  isAuto,
  isFollower,
  NODE,
  nodeAnnotations,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { idOf } from '../../../../crds/object.js';
import { conditionOf, isOfKind, type PlanBuilder, uses } from '../../../sdk/index.js';
import { newScope } from '../common.js';
import { modeRefusalOf, runsInOtherMode } from './layout/consistency.js';
import { withReplacements } from './cycle/auto-nodes.js';
import type { Observation } from './observe.js';
import { planPools } from './pools/plan.js';
import { belowFactor, FOLLOWER_REMOVAL, type Refusal } from './refusals.js';
import { storageElsewhereOf } from './sites/tags.js';
import { lacksServingLabel } from './takeover/upstream.js';
import { withLiveVolumes } from './volume-templates.js';

export interface Membership {
  /** The names of the GarageNodes that the spec asks for. */
  readonly wanted: ReadonlySet<string>;
  /** The ids of the GarageNodes to release to the user, because their tier has become `Manual`. */
  readonly release: readonly string[];
  /** Why the GarageNodes that the spec no longer asks for are not deleted yet. */
  readonly refusal?: Refusal;
}

export function planChildren(
  builder: PlanBuilder<GarageClusterResource>,
  cluster: GarageClusterResource,
  observed: Observation,
): Membership {
  const {
    config,
    services,
    monitor,
    members: ordinary,
  } = new GarageCluster(newScope(), 'Cluster', {
    cluster,
  });
  const members = withReplacements(ordinary, cluster, observed);
  // A GarageNode that is being deleted is created again only after it is gone.
  const writable = members.filter(
    ({ name }) => !builder.live(NODE, name)?.metadata.deletionTimestamp,
  );
  builder.write(config, ...withLiveVolumes(builder, writable, observed.claims));
  // The upstream operator's Services stay until its pods have the label that ours select.
  if (observed.podsAndWorkloads.some(lacksServingLabel))
    builder.keep(
      ...builder.children.all.filter((child) =>
        isOfKind(child, kinds.Service, kinds.PodDisruptionBudget),
      ),
    );
  else builder.write(services);
  builder.keep(
    ...builder.children.all.filter(
      (child) =>
        isOfKind(child, kinds.Secret, kinds.ConfigMap) &&
        observed.podsAndWorkloads.some((workload) => uses(workload, child)),
    ),
  );
  if (!observed.servesMonitors) {
    builder.warn(
      'MonitoringReady',
      'KindNotServed',
      'the cluster does not serve ServiceMonitor; install the Prometheus operator',
    );
  } else if (monitor ? builder.write(monitor) : conditionOf(cluster, 'MonitoringReady')) {
    builder.markTrue(
      'MonitoringReady',
      'AsRequested',
      `there is ${monitor ? 'a' : 'no'} ServiceMonitor`,
    );
  }

  const wanted = new Set([
    ...members.map(({ name }) => name),
    ...planPools(builder, cluster, observed),
  ]);
  const unwanted = builder.children.all.filter(
    (child): child is GarageNodeResource =>
      isOfKind(child, NODE) && !wanted.has(child.metadata.name),
  );
  const released = unwanted.filter(
    (node) => !isPoolNode(node) && !isAuto(cluster.spec, tierOf(node)),
  );
  const surplus = unwanted.filter(
    (node) => !released.includes(node) && !node.spec.gateway && !node.metadata.deletionTimestamp,
  );
  const refusal = refusalToDelete(cluster, observed, surplus);
  if (refusal) builder.keep(...surplus);
  return { wanted, release: released.map(idOf), refusal };
}

/**
 * A deletion cannot be undone, so a surplus GarageNode is kept for as long as it could not be
 * drained.
 */
function refusalToDelete(
  cluster: GarageClusterResource,
  { nodeObjects, report }: Observation,
  surplus: readonly GarageNodeResource[],
): Refusal | undefined {
  if (surplus.length === 0) return undefined;
  const names = new Set(surplus.map(({ metadata }) => metadata.name));
  const staying = nodeObjects.filter(
    ({ node }) =>
      !node.spec.gateway &&
      !node.metadata.deletionTimestamp &&
      !names.has(node.metadata.name) &&
      !nodeAnnotations.drain.valueIn(node),
  );
  const factor = factorOf(cluster.spec);
  const count = staying.length + storageElsewhereOf(cluster, report?.overview?.layout);
  if (count < factor) return belowFactor(count, factor);
  if (isFollower(cluster.spec) && surplus.some(({ status }) => status?.inLayout !== false))
    return FOLLOWER_REMOVAL;
  return modeRefusalOf(
    cluster,
    nodeObjects.filter((objects) => runsInOtherMode(objects)),
  );
}
