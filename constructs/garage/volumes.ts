/**
 * Turns the storage of a GarageNode into a list of disks, and each disk into a claim template or a
 * pod volume. The StatefulSet, the config and the node controller all work from that list.
 */
import type { k8s } from 'cdk8s-plus-28';
import {
  type GarageNodeResource,
  type HostDisk,
  hostDisksOf,
  PATHS,
  type Volume,
} from '../../crds/garage/index.js';
import type { Quantity } from '../../crds/values/quantity.js';
import { NEVER_PRUNED } from '../child.js';
import { type Manifest, userFragment, type Volume as PodVolume } from '../workloads.js';
import { labelsOf, podNameOf, tierOf } from './names.js';

export const DEFAULT_SIZE = { storage: '10Gi', gateway: '1Gi' } as const;

/** One of a node's volumes, with its defaults. */
export interface Disk extends Volume, Partial<Pick<HostDisk, 'hostPath' | 'hostPathType'>> {
  /** The name of the pod's volume, and of its claim template. */
  readonly name: string;
  readonly path: string;
  readonly size: Quantity;
  /** The size that the spec gives, if any. An `emptyDir` without one has no limit. */
  readonly sizeLimit?: Quantity;
}

export interface PodFiles {
  readonly volumes: PodVolume[];
  readonly mounts: Manifest<k8s.VolumeMount>[];
}

export function disksOfNode(node: GarageNodeResource): [metadata: Disk, ...data: Disk[]] {
  const { metadata, data = { type: 'EmptyDir' }, dataPaths = [] } = node.spec.storage ?? {};
  const disk = (name: string, path: string, volume: Volume = {}): Disk => ({
    ...volume,
    name,
    path,
    size: volume.size ?? volume.capacity ?? DEFAULT_SIZE[tierOf(node)],
    sizeLimit: volume.size,
  });
  if (node.spec.hostPaths) {
    const [own, ...others] = hostDisksOf(node.spec.hostPaths);
    const nameOf = (index: number) => (node.spec.hostPaths?.data ? 'data' : `data-${index}`);
    return [
      disk('metadata', PATHS.metadata, own),
      ...others.map((each, i) => disk(nameOf(i), each.path, { ...each, size: each.capacity })),
    ];
  }
  const several = dataPaths.map((volume, index) =>
    disk(`data-${index}`, volume.path ?? `${PATHS.data}${index}`, volume),
  );
  return [
    disk('metadata', PATHS.metadata, metadata),
    ...(several.length > 0 ? several : [disk('data', PATHS.data, data)]),
  ];
}

/** Whether the StatefulSet creates the disk's claim from a template. */
export function isTemplated({ type, existingClaim, hostPath }: Disk): boolean {
  return type !== 'EmptyDir' && !existingClaim && !hostPath;
}

export function claimNameOf(node: GarageNodeResource, disk: Disk): string {
  return `${disk.name}-${podNameOf(node.metadata.name)}`;
}

interface ClaimSpec extends Manifest<k8s.PersistentVolumeClaimSpec> {
  /** This field is newer than cdk8s-plus's types. */
  readonly volumeAttributesClassName?: string;
}

interface ClaimTemplate extends Manifest<k8s.KubePersistentVolumeClaimProps> {
  readonly spec: ClaimSpec;
}

export function claimTemplateOf(node: GarageNodeResource, disk: Disk): ClaimTemplate {
  const { name, labels, annotations, accessModes = ['ReadWriteOnce'], size } = disk;
  const { storageClassName, volumeAttributesClassName, selector, dataSourceRef } = disk;
  return {
    metadata: {
      name,
      labels: { ...labels, ...labelsOf(node.spec.clusterRef.name, tierOf(node)) },
      annotations: withoutPruning(annotations),
    },
    spec: {
      accessModes,
      resources: { requests: { storage: String(size) } },
      storageClassName,
      volumeAttributesClassName,
      selector: userFragment(selector),
      dataSourceRef,
    },
  };
}

/**
 * Adds the annotations against pruning. Those of Argo CD are lists, which keep the user's other
 * options.
 */
export function withoutPruning(
  annotations: Readonly<Record<string, string>> = {},
): Record<string, string> {
  const nameOf = (option: string) => option.split('=')[0]?.trim();
  const marks = Object.entries(NEVER_PRUNED).map(([key, value]): [string, string] => {
    const ours = value.split(',');
    const theirs = key.startsWith('argocd.argoproj.io/')
      ? (annotations[key]?.split(',') ?? [])
      : [];
    const kept = theirs.filter((option) => option && !ours.map(nameOf).includes(nameOf(option)));
    return [key, [...kept, ...ours].join(',')];
  });
  return { ...annotations, ...Object.fromEntries(marks) };
}

export function podVolumeOf({
  name,
  existingClaim,
  hostPath,
  hostPathType,
  sizeLimit,
}: Disk): PodVolume {
  if (hostPath) return { name, hostPath: { path: hostPath, type: hostPathType } };
  return existingClaim
    ? { name, persistentVolumeClaim: { claimName: existingClaim } }
    : { name, emptyDir: sizeLimit === undefined ? {} : { sizeLimit: String(sizeLimit) } };
}
