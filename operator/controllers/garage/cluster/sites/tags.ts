/**
 * The tags by which GarageClusters that share a layout tell each other about their roles. The layout
 * is the only state that all of them can read, even before Garage has any tables.
 */
import { type GarageClusterResource, sharesLayout } from '../../../../../crds/garage/index.js';
import type { Layout, Role, RoleChange } from '../../admin/types.js';

const PREFIX = 'federation:';
const UID_PREFIX = 'cluster-uid:';
const WRITER_PREFIX = `${PREFIX}writer:`;

export const SITE_TAG = `${PREFIX}site`;
export const EDGE_TAG = `${PREFIX}edge`;
/** The role is that of an `external` GarageNode, so the site that wrote it does not run the node. */
export const EXTERNAL_TAG = `${PREFIX}external`;
/** The role's own site asks for its removal. A staged removal would not show who staged it. */
export const LEAVING_TAG = `${PREFIX}leaving`;

export function writerTagOf(since: number): string {
  return WRITER_PREFIX + String(since);
}

function valueOf({ tags }: Role, prefix: string): string | undefined {
  return tags.find((tag) => tag.startsWith(prefix))?.slice(prefix.length);
}

/** Returns the layout version for which the role's site was made `Writer`, or else 0. */
export function writerSinceOf(role: Role): number {
  return Number(valueOf(role, WRITER_PREFIX)) || 0;
}

/** Returns the UID of the GarageCluster that wrote the role. */
export function authorOf(role: Role): string | undefined {
  return valueOf(role, UID_PREFIX);
}

export function isAuthor({ metadata }: GarageClusterResource, role: Role): boolean {
  return authorOf(role) === (metadata.uid ?? '');
}

/** Whether a GarageCluster that shares the layout wrote this, as opposed to a person. */
export function isFromSite(change: RoleChange): change is Role {
  return 'tags' in change && change.tags.some((tag) => tag.startsWith(PREFIX));
}

/** Returns the roles that sites have staged for the layout's writer to apply. */
export function requestsIn({ stagedRoleChanges }: Layout): Role[] {
  return stagedRoleChanges.filter(isFromSite);
}

/**
 * Leaves out the roles of other sites, which may use the same names as this one. A cluster that was
 * restored has a new UID, so it also recognizes its roles by the ids of its nodes.
 */
export function ownRolesOf<R extends Role>(
  cluster: GarageClusterResource,
  roles: readonly R[],
  ownIds: readonly (string | undefined)[],
): R[] {
  return roles.filter(
    (role) =>
      isAuthor(cluster, role) ||
      ownIds.includes(role.id) ||
      !(sharesLayout(cluster.spec) || isFromSite(role)),
  );
}

/** Counts the storage nodes that other sites have in the layout. */
export function storageElsewhereOf(cluster: GarageClusterResource, layout?: Layout): number {
  const storage = (layout?.roles ?? []).filter(({ capacity }) => capacity !== null);
  return storage.length - ownRolesOf(cluster, storage, []).length;
}
