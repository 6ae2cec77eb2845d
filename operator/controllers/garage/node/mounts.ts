/** Compares the volumes that a node's StatefulSet has with those that its spec names. */
import { disksOfNode, isTemplated } from '../../../../constructs/garage/volumes.js';
import {
  CONTAINER_NAME,
  DISK_VOLUME,
  type GarageNodeResource,
} from '../../../../crds/garage/index.js';
import type { Container } from '../../../../crds/schema/kubernetes.generated.js';
import { valueAt } from '../../../../crds/schema/path.js';
import type { Refusal } from '../cluster/refusals.js';
import type { StatefulSet } from '../pods.js';

/** Returns the reason why a new template would part the node from its data, if there is one. */
export function volumesRefusalOf(node: GarageNodeResource, live: StatefulSet): Refusal | undefined {
  const reason = 'VolumesChanged';
  if (swapsVolumes(node, live)) {
    const message =
      'the spec names other volumes than the node has, so its StatefulSet is left alone; undo the change';
    return { reason, message };
  }
  const mount = lostMountOf(node, live);
  if (!mount) return undefined;
  return {
    reason,
    message: `the node has ${mount}, and its StatefulSet is left alone until the spec has that too`,
  };
}

/** A node that started on only some of its earlier claims would have its identity but not its data. */
export function unusedClaimsRefusalOf(names: readonly string[] = []): Refusal | undefined {
  if (names.length === 0) return undefined;
  return {
    reason: 'VolumesChanged',
    message: `an earlier node of this name had ${names.join(', ')}, which the spec does not use, so no pod is made; restore the earlier volumes in the spec and delete this GarageNode, or delete all claims of that node if it was drained`,
  };
}

/**
 * Whether the spec names other volumes than the StatefulSet has. Admission refuses such an edit
 * too, but the operator may run without its webhooks.
 */
function swapsVolumes(node: GarageNodeResource, { spec }: StatefulSet): boolean {
  const templates = (spec.volumeClaimTemplates ?? []).map(({ metadata }) => metadata.name);
  const disks = disksOfNode(node);
  const claimIn = (name: string) =>
    valueAt(
      spec.template.spec.volumes?.find((volume) => volume.name === name),
      ['persistentVolumeClaim', 'claimName'],
    );
  const wantedTemplates = disks.filter(isTemplated).map(({ name }) => name);
  return (
    String(templates.toSorted()) !== String(wantedTemplates.toSorted()) ||
    disks.some(({ name, existingClaim = '' }) => (claimIn(name) ?? '') !== existingClaim)
  );
}

/** Garage finds a block by the path of its folder, so a disk that moved would look empty. */
function lostMountOf(node: GarageNodeResource, { spec }: StatefulSet): string | undefined {
  const { containers = [], volumes = [] } = spec.template.spec;
  const garage = containers.find(({ name }) => name === CONTAINER_NAME) as Container | undefined;
  const disks = disksOfNode(node);
  for (const { name, mountPath } of garage?.volumeMounts ?? []) {
    const hostPath = volumes.find((volume) => volume.name === name)?.hostPath?.path;
    const isKept = disks.some((disk) => disk.path === mountPath && disk.hostPath === hostPath);
    if (DISK_VOLUME.test(name) && !isKept) return `${hostPath ?? name} at ${mountPath}`;
  }
  return undefined;
}
