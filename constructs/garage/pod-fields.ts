import type { PodFields } from '../../crds/garage/index.js';
import { type NodeProps, tierOf } from './names.js';

/** A node's field replaces its tier's, but labels, annotations and variables add up. */
export function podFieldsOf({ cluster, node }: NodeProps): PodFields {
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

/** Why no pod could be made of these. Admission cannot tell, as each list may be the tier's or the node's. */
export function extrasFault(props: NodeProps): string | undefined {
  const { initContainers = [], extraContainers = [], extraVolumes = [] } = podFieldsOf(props);
  const twin = extraContainers.find(({ name }) =>
    initContainers.some((each) => each.name === name),
  );
  if (twin) return `initContainers and extraContainers both have a container "${twin.name}"`;
  for (const [field, containers] of Object.entries({ initContainers, extraContainers })) {
    for (const { name, volumeMounts = [] } of containers) {
      const loose = volumeMounts.find(
        (mount) => !extraVolumes.some((each) => each.name === mount.name),
      );
      if (loose) return `${field} "${name}" mounts "${loose.name}", which extraVolumes lacks`;
    }
  }
  return undefined;
}
