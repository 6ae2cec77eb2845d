/**
 * Applies a layout change through the admin API. Garage has one staging area for everyone who
 * writes the layout, and applies all that is in it, so this checks that nobody else has staged
 * anything.
 */
import { isDeepStrictEqual } from 'node:util';
import { type AdminApi, AdminError } from '../../admin/api.js';
import type { Layout, LayoutParameters, RoleChange } from '../../admin/types.js';
import { isFromSite } from '../sites/tags.js';

export interface LayoutChange {
  /** The version of the layout on which the change was planned. */
  readonly version: number;
  readonly roles: readonly RoleChange[];
  readonly parameters?: LayoutParameters;
}

export function isSameRole(a: RoleChange, b: RoleChange): boolean {
  const comparable = (role: RoleChange) =>
    'remove' in role ? [role.id] : [role.id, role.zone, role.capacity, role.tags];
  return isDeepStrictEqual(comparable(a), comparable(b));
}

/**
 * Describes what is staged and is not part of `change`. Parts of `change` may already be staged, if
 * an earlier attempt was interrupted. What another site has staged is there to be applied, and the
 * removal of a node without a role changes nothing.
 */
export function foreignChangesIn(
  { roles: current, stagedRoleChanges, stagedParameters }: Layout,
  change: LayoutChange,
): string[] {
  const roles = stagedRoleChanges
    .filter((staged) =>
      'remove' in staged ? current.some(({ id }) => id === staged.id) : !isFromSite(staged),
    )
    .filter((staged) => !change.roles.some((ours) => isSameRole(ours, staged)))
    .map(
      (staged) =>
        `${'remove' in staged ? 'the removal of' : 'a role for'} node ${staged.id.slice(0, 16)}`,
    );
  const parametersAreOurs =
    !stagedParameters || isDeepStrictEqual(stagedParameters, change.parameters);
  return [...roles, ...(parametersAreOurs ? [] : ['a zone redundancy'])];
}

/**
 * Does nothing if the layout has changed or holds someone else's changes. The next pass reports
 * why.
 */
export async function applyLayout(api: AdminApi, change: LayoutChange): Promise<void> {
  const { version, roles, parameters } = change;
  const holdsOnlyOurChange = async () => {
    const layout = await api.get<Layout>('GetClusterLayout');
    return layout.version === version && foreignChangesIn(layout, change).length === 0;
  };
  if (!(await holdsOnlyOurChange())) return;
  await api.post('UpdateClusterLayout', { roles, parameters });
  const { error } = await api.post<{ error?: string }>('PreviewClusterLayoutChanges');
  if (!(await holdsOnlyOurChange())) return;
  if (!error) {
    await api.post('ApplyClusterLayout', { version: version + 1 });
    return;
  }
  // A change that stayed staged would be taken for someone else's once the spec is corrected.
  await api.post('RevertClusterLayout');
  throw new AdminError(`Garage cannot make this layout: ${error}`);
}
