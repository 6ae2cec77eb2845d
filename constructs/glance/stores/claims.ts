/**
 * The volume claims of the stores that have one: the claims that the operator makes, the volumes of
 * the pods, and the rule that a claim must suit the number of replicas.
 */
import type { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import {
  selectorLabels,
  type GlanceBackendResource,
  type GlanceResource,
} from '../../../crds/glance/index.js';
import { kinds } from '../../../crds/kinds.js';
import { NEVER_PRUNED, OUTLIVES_OWNER, setChildOptions } from '../../child.js';
import { shortHash } from '../../config/hash.js';
import { InputError } from '../../config/input-error.js';
import type { MountedVolume } from '../../pod.js';
import { Unstructured } from '../../unstructured.js';
import type { Manifest, PodSpec, PodTemplate } from '../../workloads.js';
import { metadataOf, type PodResource, replicaRange } from '../resource.js';
import type { StoreVolume } from './store-type.js';
import { storesOf } from './types.js';

const SHARED = 'ReadWriteMany';
const ONE_NODE = 'ReadWriteOnce';
const LONGEST_NAME = 253;

/** Marks the pods that must share a node, because its claims may be attached to only one. */
const SAME_NODE_LABEL = { 'glance-operator/mounts-claims': 'true' };

export interface StoreClaim extends StoreVolume {
  readonly backend: GlanceBackendResource;
  /** The name of the claim. */
  readonly name: string;
}

export function claimsOf(backends: readonly GlanceBackendResource[]): StoreClaim[] {
  return storesOf(backends).flatMap(({ backend, type, block }) => {
    const volume = type.volume?.(block);
    return volume ? { ...volume, backend, name: volume.existingClaim ?? newName(backend) } : [];
  });
}

function newName({ metadata, spec }: GlanceBackendResource): string {
  const prefix = `${spec.glanceRef.name}-store-`;
  const fits = prefix.length + metadata.name.length <= LONGEST_NAME;
  return prefix + (fits ? metadata.name : shortHash(metadata.name));
}

/**
 * @param accessModes Those of the claim, if it exists.
 * @throws InputError if not every pod could mount the claim.
 */
export function checkAccessModes(
  resource: GlanceResource,
  { name, newClaim }: StoreClaim,
  accessModes: readonly string[] | undefined = newClaim && [newClaim.accessMode],
): void {
  const { max } = replicaRange(resource);
  if (!accessModes || accessModes.includes(SHARED)) return;
  if (max <= 1 && accessModes.includes(ONE_NODE)) return;
  const need =
    max > 1
      ? `${max} replicas need ${SHARED}`
      : `a rollout needs ${ONE_NODE} or ${SHARED}, to mount it in the old pod and the new`;
  const input = { kind: kinds.PersistentVolumeClaim.kind, name };
  throw new InputError('Invalid', input, `is ${accessModes.join(' and ')}, but ${need}`);
}

/** Adds the claims that the backends ask the operator to make. They hold images, so none is deleted. */
export function addClaims(
  scope: Construct,
  resource: GlanceResource,
  backends: readonly GlanceBackendResource[],
): Unstructured[] {
  return claimsOf(backends).flatMap(({ name, newClaim }) => {
    if (!newClaim) return [];
    const claim = new Unstructured(scope, `Claim-${name}`, {
      kind: kinds.PersistentVolumeClaim,
      metadata: metadataOf(resource, { name, annotations: { ...OUTLIVES_OWNER, ...NEVER_PRUNED } }),
      spec: {
        accessModes: [newClaim.accessMode],
        storageClassName: newClaim.storageClassName,
        resources: { requests: { storage: String(newClaim.size) } },
      } satisfies Manifest<k8s.PersistentVolumeClaimSpec>,
    });
    // A claim's class and access modes are immutable. A new size can be refused, so the operator
    // patches it in with an action, whose failure does not block the pods.
    setChildOptions(claim, {
      ignoreChanges: [
        ['spec', 'accessModes'],
        ['spec', 'storageClassName'],
        ['spec', 'resources', 'requests', 'storage'],
      ],
    });
    return claim;
  });
}

/** Stores on one claim share a volume's name, since a pod that lists a claim twice never starts. */
export function storeVolumes(backends: readonly GlanceBackendResource[]): MountedVolume[] {
  return claimsOf(backends).map(({ name, path, subPath }) => ({
    name: `store-${shortHash(name)}`,
    source: { persistentVolumeClaim: { claimName: name } },
    mountPaths: [path],
    subPath,
  }));
}

/**
 * Fits a pod that has the `storeVolumes` to their claims. With one replica a claim may be
 * `ReadWriteOnce`, so a new pod and a check must start on the node of the pod that is serving.
 */
export function placedForClaims(
  template: PodTemplate,
  resource: PodResource,
  backends: readonly GlanceBackendResource[],
): PodTemplate {
  const claims = claimsOf(backends);
  if (claims.length === 0 || !template.spec) return template;
  const { securityContext, affinity } = template.spec;
  const spec: PodSpec = {
    ...template.spec,
    // Otherwise the kubelet would change the group of every image each time that a pod starts.
    securityContext: { ...securityContext, fsGroupChangePolicy: 'OnRootMismatch' },
  };
  const allShared = claims.every(({ newClaim }) => newClaim?.accessMode === SHARED);
  if (allShared || replicaRange(resource).max > 1) return { ...template, spec };

  const matchLabels = { ...selectorLabels(resource.metadata.name), ...SAME_NODE_LABEL };
  const podAffinity = {
    ...affinity?.podAffinity,
    // The scheduler waives this term for the first pod, because that matches the term itself.
    requiredDuringSchedulingIgnoredDuringExecution: [
      ...(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels } },
    ],
  };
  return {
    metadata: {
      ...template.metadata,
      labels: { ...template.metadata?.labels, ...SAME_NODE_LABEL },
    },
    spec: { ...spec, affinity: { ...affinity, podAffinity } },
  };
}
