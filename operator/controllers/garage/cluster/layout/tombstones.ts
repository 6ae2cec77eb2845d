import { clusterTagOf, type LayoutContext } from '../members.js';
import { isUp } from '../report.js';
import { EDGE_TAG, ownRolesOf } from '../sites/tags.js';

/** Returns the ids of this cluster's gateway roles whose identity is gone. */
export function tombstonesOf({ cluster, members, overview }: LayoutContext): string[] {
  const stale = overview.layout.roles.filter(
    ({ id, capacity, tags }) =>
      capacity === null &&
      tags.includes(clusterTagOf(cluster)) &&
      !isUp(overview, id) &&
      !members.some((member) => member.id === id),
  );
  // An edge gateway that was deleted with its namespace leaves its roles to the next of its name.
  const { connectTo, zone = 'default' } = cluster.spec;
  const inheritedIds = stale
    .filter((role) => connectTo && role.tags.includes(EDGE_TAG) && role.zone === zone)
    .map(({ id }) => id);
  return ownRolesOf(cluster, stale, inheritedIds).map(({ id }) => id);
}
