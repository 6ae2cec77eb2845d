/**
 * Some edits of `spec.replication` must not reach a running Garage. The cluster and node
 * controllers both render their children from the spec that this module returns.
 */
import {
  factorOf,
  type GarageClusterResource,
  type GarageClusterSpec,
} from '../../../../crds/garage/index.js';
import type { PlanBuilder } from '../../../sdk/index.js';

type ConsistencyMode = NonNullable<GarageClusterSpec['replication']>['consistencyMode'];

export const CONSISTENT = 'consistent';

/**
 * Mirrors `status.replicationFactor`, which must survive a restore because Garage does not start
 * with another factor.
 */
export const FACTOR_ANNOTATION = 'glance-operator/replication-factor';

export function recordFactor(builder: PlanBuilder, factor: number | undefined): void {
  builder.status.replicationFactor = factor;
  builder.annotations[FACTOR_ANNOTATION] = String(factor);
}

/**
 * Returns the cluster with the factor that its layout was made with, whatever the spec says. While
 * a storage node is leaving, the mode is also held at `consistent`, so that a replaced pod keeps
 * it.
 */
export function withEffectiveSpec(cluster: GarageClusterResource): GarageClusterResource {
  const { spec, status, metadata } = cluster;
  const recorded = status?.replicationFactor ?? Number(metadata.annotations?.[FACTOR_ANNOTATION]);
  const factor = recorded || factorOf(spec);
  const requested = consistencyModeOf(cluster);
  const consistencyMode = status?.storageNodeLeaving ? CONSISTENT : requested;
  if (factor === factorOf(spec) && consistencyMode === requested) return cluster;
  return {
    ...cluster,
    spec: { ...spec, replication: { ...spec.replication, factor, consistencyMode } },
  };
}

export function consistencyModeOf({ spec }: GarageClusterResource): ConsistencyMode {
  return spec.replication?.consistencyMode ?? CONSISTENT;
}
