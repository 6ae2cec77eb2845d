import type { PodFields } from '../../crds/garage/index.js';
import { pinnedPodFieldsOf } from './host-paths.js';
import { type NodeProps, tierOf } from './names.js';

/**
 * A node's field replaces its tier's, but labels, annotations and variables add up. A pool's node
 * inherits nothing, since the tier's placement is meant for other machines.
 */
export function podFieldsOf({ cluster, node }: NodeProps): PodFields {
  if (node.spec.hostPaths) return pinnedPodFieldsOf(node);
  const [tier, own]: PodFields[] = [cluster.spec[tierOf(node)] ?? {}, node.spec];
  const env = new Map(
    [tier, own].flatMap((each) => each?.env ?? []).map((each) => [each.name, each]),
  );
  return {
    ...tier,
    ...own,
    podLabels: { ...tier?.podLabels, ...own?.podLabels },
    podAnnotations: { ...tier?.podAnnotations, ...own?.podAnnotations },
    env: [...env.values()],
  };
}

export function hasExtras(props: NodeProps): boolean {
  const { initContainers, extraContainers, extraVolumes } = podFieldsOf(props);
  return [initContainers, extraContainers, extraVolumes].some((list) => list?.length);
}

/**
 * Returns the reason why the extra containers and volumes do not fit together, if they do not.
 * Admission cannot check this, because each list may come from the tier or from the node.
 */
export function extrasProblem(props: NodeProps): string | undefined {
  const { initContainers = [], extraContainers = [], extraVolumes = [] } = podFieldsOf(props);
  const duplicate = extraContainers.find(({ name }) =>
    initContainers.some((each) => each.name === name),
  );
  if (duplicate)
    return `initContainers and extraContainers both have a container "${duplicate.name}"`;
  for (const [field, containers] of Object.entries({ initContainers, extraContainers })) {
    for (const { name, volumeMounts = [] } of containers) {
      const unmatched = volumeMounts.find(
        (mount) => !extraVolumes.some((each) => each.name === mount.name),
      );
      if (unmatched)
        return `${field} "${name}" mounts "${unmatched.name}", which extraVolumes lacks`;
    }
  }
  return undefined;
}
