/**
 * A tier's volumes can be edited while it has no replicas. Its nodes may still exist then, because
 * Garage cannot remove its last storage nodes. They keep the volumes that hold their data, and the
 * new template applies to the nodes that are made later.
 */
import { childrenOf } from '../../../../constructs/child.js';
import { AutoNode } from '../../../../constructs/garage/garage.js';
import { claimNameOf, disksOfNode } from '../../../../constructs/garage/volumes.js';
import type { Unstructured } from '../../../../constructs/unstructured.js';
import {
  type GarageNodeResource,
  NODE,
  nodeAnnotations,
  unsafeStorageChanges,
} from '../../../../crds/garage/index.js';
import type { KubeObject } from '../../../../crds/object.js';
import { type Claim, conditionOf, type PlanBuilder } from '../../../sdk/index.js';
import { newScope } from '../common.js';

const TEMPLATES_APPLIED = 'VolumeTemplatesApplied';

/** Returns the GarageNodes to write, and names in a condition those that are on older volumes. */
export function withLiveVolumes(
  builder: PlanBuilder,
  nodes: readonly Unstructured[],
  claims: readonly KubeObject[],
): Unstructured[] {
  const states = nodes.map((child) => {
    const wanted = childrenOf(child)[0]?.manifest as GarageNodeResource;
    const live = builder.live<GarageNodeResource>(NODE, child.name);
    if (!live || [...unsafeStorageChanges(wanted.spec, live.spec)].length === 0)
      return { child, isOutdated: hasClaimOfOtherClass(wanted, claims) };
    // The capacity in the layout follows the size of the volumes, so it stays too.
    const { storage, capacity } = live.spec;
    const kept = { ...wanted, spec: { ...wanted.spec, storage, capacity } };
    return { child: new AutoNode(newScope(), kept), isOutdated: true };
  });

  const outdated = states.filter(({ isOutdated }) => isOutdated).map(({ child }) => child.name);
  if (outdated.length > 0) {
    const message = `these nodes keep volumes from an earlier template: ${outdated.join(', ')}; to move a storage node to new volumes, annotate it with ${nodeAnnotations.cycle.key}=true`;
    builder.warn(TEMPLATES_APPLIED, 'EarlierVolumesKept', message);
  } else if (nodes.length > 0 && conditionOf(builder.resource, TEMPLATES_APPLIED))
    builder.markTrue(TEMPLATES_APPLIED, 'AsRequested', 'every node has the volumes of its tier');
  return states.map(({ child }) => child);
}

/** A node that is made again finds the claims that an earlier node of its name has left. */
function hasClaimOfOtherClass(node: GarageNodeResource, claims: readonly KubeObject[]): boolean {
  return disksOfNode(node).some((disk) => {
    const name = claimNameOf(node, disk);
    const claim = claims.find(({ metadata }) => metadata.name === name) as Claim | undefined;
    return claim && disk.storageClassName && claim.spec.storageClassName !== disk.storageClassName;
  });
}
