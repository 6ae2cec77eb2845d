import * as z from 'zod';
import { defineKind } from '../define-kind.js';
import type { Resource } from '../object.js';
import { int64, text } from '../schema/fields.js';
import { commonStatus } from '../schema/metadata.js';
import { forbidden, invalid, withRules, type FieldIssue } from '../schema/rules.js';
import { warnOfRefusedAnnotations } from './annotations.js';
import { observedNodeFields } from './cluster-status.js';
import { cycleFields } from './drain-status.js';
import * as fields from './fields.js';
import { optional } from './fields.js';
import { MAX_NODE_NAME, NODE, PATHS } from './identity.js';
import { capacityNeedsData } from './inapplicable-fields.js';
import { lastOperation } from './last-operation.js';
import { type GarageNodeSpec, nodeSpec } from './node-spec.js';
import { claimRefs } from './restart-status.js';
import { unsafeChanges, unsafeDiskChanges } from './volumes.js';

const nodeStatus = z.object({
  ...commonStatus,
  phase: optional(text, '`Pending`, `Degraded` or `Ready`.'),
  lastOperation,
  lastSeen: optional(text, 'When it was last found connected, to within five minutes.'),
  managedPVCs: optional(claimRefs, 'The claims that its StatefulSet has made.'),
  ...observedNodeFields,
  ...cycleFields,
  layoutVersion: optional(int64, 'The version of the applied layout.'),
});

export type GarageNodeResource = Resource<GarageNodeSpec, z.output<typeof nodeStatus>>;

function* checkRole(spec: GarageNodeSpec): Iterable<FieldIssue> {
  if (!spec.gateway && !spec.capacity) yield invalid(['capacity'], 'is required of a storage node');
  if (!spec.external) return;
  if (!spec.nodeId) yield invalid(['nodeId'], 'is required of an external node');
  for (const field of ['storage', 'zoneFrom'] as const) {
    if (spec[field]) yield forbidden([field], 'an external node has no pod');
  }
}

function* checkBacking(spec: GarageNodeSpec): Iterable<FieldIssue> {
  if (spec.backing !== 'NodeLocalPool') {
    if (spec.hostPaths) yield forbidden(['hostPaths'], 'needs backing NodeLocalPool');
    return;
  }
  if (!(spec.kubernetesNodeName && spec.nodeLocalPoolName))
    yield invalid(['backing'], 'needs kubernetesNodeName and nodeLocalPoolName');
  if (spec.hostPaths && (spec.gateway || spec.external))
    yield forbidden(['hostPaths'], 'only a storage node with a pod can have them');
}

function* checkVolumes({
  external,
  backing,
  gateway,
  storage,
}: GarageNodeSpec): Iterable<FieldIssue> {
  if (external ?? backing === 'NodeLocalPool') return;
  const { data, dataPaths = [] } = storage ?? {};
  const forms = Number(data !== undefined) + Number(dataPaths.length > 0);
  if (gateway && forms > 0) yield forbidden(['storage'], 'a gateway has no data or dataPaths');
  if (!gateway && forms !== 1) yield invalid(['storage'], 'needs exactly one of data or dataPaths');
  for (const [index, { size, capacity, readOnly }] of dataPaths.entries()) {
    if (size ?? capacity ?? readOnly) continue;
    yield invalid(['storage', 'dataPaths', index, 'size'], 'is required of a writable disk');
  }
}

function* checkUpdate(spec: GarageNodeSpec, previous: GarageNodeSpec): Iterable<FieldIssue> {
  const immutableFields = {
    gateway: (each: GarageNodeSpec) => each.gateway ?? false,
    external: (each: GarageNodeSpec) => each.external !== undefined,
    backing: (each: GarageNodeSpec) => each.backing ?? 'StatefulSet',
    kubernetesNodeName: (each: GarageNodeSpec) => each.kubernetesNodeName,
  };
  for (const [field, valueOf] of Object.entries(immutableFields)) {
    if (valueOf(spec) === valueOf(previous)) continue;
    yield invalid([field], 'is immutable; add a new GarageNode and delete this one');
  }
  yield* unsafeStorageChanges(spec, previous);
}

/** Refuses each change to a node's storage that would need a new claim. */
export function* unsafeStorageChanges(
  spec: GarageNodeSpec,
  previous: GarageNodeSpec,
): Iterable<FieldIssue> {
  for (const name of ['metadata', 'data'] as const) {
    yield* unsafeChanges(['storage', name], spec.storage?.[name], previous.storage?.[name]);
  }
  // The upstream operator mounts a disk that has no path elsewhere, so the spec may come to say where.
  const disks = spec.storage?.dataPaths;
  const previousDisks = previous.storage?.dataPaths?.map((disk, index) => {
    const path = `${PATHS.data}-${index}`;
    return disks?.[index]?.path === path ? { path, ...disk } : disk;
  });
  yield* unsafeDiskChanges(['storage', 'dataPaths'], disks, previousDisks);
}

export const garageNodeKind = defineKind<GarageNodeResource>({
  ...NODE,
  shortNames: ['gn'],
  description: 'One member of a GarageCluster: an identity, its role, and its pod if it has one.',
  schemas: {
    spec: withRules(
      nodeSpec,
      { check: checkRole },
      { check: checkBacking },
      { check: checkVolumes },
      { check: (self, { previous }) => (previous ? checkUpdate(self, previous) : []) },
    ),
    status: nodeStatus,
  },
  columns: [
    fields.CLUSTER_COLUMN,
    fields.column('Zone', '.status.zone'),
    fields.column('Capacity', '.spec.capacity'),
    fields.column('Gateway', '.spec.gateway', 'boolean'),
    fields.column('Connected', '.status.connected', 'boolean'),
    fields.column('InLayout', '.status.inLayout', 'boolean'),
  ],
  rules: [
    fields.nameFits(MAX_NODE_NAME, ({ spec }) => !spec.external),
    capacityNeedsData,
    warnOfRefusedAnnotations,
    fields.namespaceLocal('clusterRef'),
  ],
});
