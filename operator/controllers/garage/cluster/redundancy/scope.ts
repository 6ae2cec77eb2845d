import { clusterUidTagOf, type LayoutContext } from '../members.js';
import { storageIdsOf } from '../report.js';

/** The storage nodes of the layout, by whether this cluster runs them. */
export interface Scope {
  readonly localIds: readonly string[];
  readonly remoteIds: readonly string[];
  /** Whether another GarageCluster runs some of them, and so may run a proof of its own. */
  readonly isFederated: boolean;
}

export function scopeOf({ cluster, members, overview }: LayoutContext): Scope {
  const ownIds = members.flatMap(({ node, id, lostId }) =>
    node.spec.external ? [] : [id, lostId],
  );
  const ids = storageIdsOf(overview.layout).toSorted();
  const remoteIds = ids.filter((id) => !ownIds.includes(id));
  const isOfOtherCluster = (tag: string) =>
    tag.startsWith('cluster-uid:') && tag !== clusterUidTagOf(cluster);
  return {
    localIds: ids.filter((id) => ownIds.includes(id)),
    remoteIds,
    isFederated:
      Boolean(cluster.spec.remoteClusters?.length) ||
      (remoteIds.length > 0 && cluster.spec.layoutManagement?.siteRole !== undefined) ||
      overview.layout.roles.some(
        ({ id, tags }) => remoteIds.includes(id) && tags.some(isOfOtherCluster),
      ),
  };
}
