import { defineKind } from '../define-kind.js';
import type { Resource } from '../object.js';
import { type FieldIssue, invalid, withRules } from '../schema/rules.js';
import { warnOfRefusedAnnotations } from './annotations.js';
import { clusterRules } from './cluster-rules.js';
import { clusterSpec, isAuto, type GarageClusterSpec } from './cluster-spec.js';
import { clusterStatus, type GarageClusterStatus } from './cluster-status.js';
import { clusterV1beta1 } from './cluster-v1beta1.js';
import { column, nameFits, namespaceLocal, PHASE_COLUMN } from './fields.js';
import { CLUSTER, MAX_CLUSTER_NAME, MAX_NODE_NAME } from './identity.js';
import { handleHasNoPods } from './inapplicable-fields.js';
import { hasTiers } from './sites.js';

export type GarageClusterResource = Resource<GarageClusterSpec, GarageClusterStatus>;

/** A cluster name of the maximum length leaves room for an ordinal of two digits only. */
function* nodeNamesFit({ metadata, spec }: GarageClusterResource): Iterable<FieldIssue> {
  if (!hasTiers(spec) || metadata.name.length > MAX_CLUSTER_NAME) return;
  for (const tier of ['storage', 'gateway'] as const) {
    const last = `${metadata.name}-${tier}-${(spec[tier]?.replicas ?? 0) - 1}`;
    if (last.length <= MAX_NODE_NAME || !isAuto(spec, tier)) continue;
    const message = `would make the GarageNode ${last}, whose name has over ${MAX_NODE_NAME} characters`;
    yield invalid(['spec', tier, 'replicas'], message);
  }
}

export const garageClusterKind = defineKind<GarageClusterResource>({
  ...CLUSTER,
  shortNames: ['gc'],
  description: 'A Garage object store, or a handle on one that runs elsewhere.',
  schemas: { spec: withRules(clusterSpec, ...clusterRules), status: clusterStatus },
  columns: [
    column('Storage', '.status.storageReplicas', 'integer'),
    column('Gateway', '.status.gatewayReplicas', 'integer'),
    column('Zone', '.spec.zone'),
    PHASE_COLUMN,
  ],
  scale: {
    specReplicasPath: '.spec.storage.replicas',
    statusReplicasPath: '.status.scaleReplicas',
    labelSelectorPath: '.status.scaleSelector',
  },
  olderVersions: [clusterV1beta1],
  rules: [
    nameFits(MAX_CLUSTER_NAME, ({ spec }) => hasTiers(spec)),
    { check: nodeNamesFit },
    handleHasNoPods,
    warnOfRefusedAnnotations,
    namespaceLocal('connectTo', 'clusterRef'),
  ],
});
