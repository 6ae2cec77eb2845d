/**
 * Carries role changes from the sites that do not write the layout to the one that does. A site
 * stages its own roles, and the writer applies them together with its own. Garage may lose what two
 * sites stage at the same moment, so a site stages its roles again for as long as they are missing.
 */
import type { Action } from '../../../../sdk/index.js';
import type { Layout, Role, RoleChange } from '../../admin/types.js';
import { action } from '../../common.js';
import type { LayoutContext } from '../members.js';
import { isUp } from '../report.js';
import { type DesiredLayout, refusalToShrink } from '../layout/roles.js';
import { authorOf, isAuthor, LEAVING_TAG, requestsIn } from './tags.js';
import { foreignChangesIn, isSameRole } from '../layout/staging.js';

const isLeaving = ({ tags }: Role) => tags.includes(LEAVING_TAG);

function hasId(roles: readonly RoleChange[], id: string): boolean {
  return roles.some((role) => role.id === id);
}

/** Returns the action that stages this site's changes, unless they are all staged. */
export function stageRequests(
  { cluster, api, overview: { layout } }: LayoutContext,
  desired: DesiredLayout,
): Action[] {
  const current = layout.roles.map(({ id, zone, capacity, tags }) => ({
    id,
    zone,
    capacity,
    tags,
  }));
  const wanted = desired.roles.flatMap((change): Role[] =>
    'remove' in change
      ? current
          .filter((role) => role.id === change.id && !isLeaving(role))
          .map((role) => ({ ...role, tags: [LEAVING_TAG, ...role.tags] }))
      : [change],
  );
  const staged = requestsIn(layout);
  // Staging a role as it already is withdraws the request to change it.
  const withdrawn = current.filter(
    ({ id }) =>
      !hasId(desired.roles, id) && staged.some((role) => role.id === id && isAuthor(cluster, role)),
  );
  const missing = wanted.filter((role) => !staged.some((each) => isSameRole(each, role)));
  const roles = [...missing, ...withdrawn];
  if (roles.length === 0) return [];
  return [
    action(`stage roles for layout ${layout.version + 1}`, async () => {
      const live = await api.get<Layout>('GetClusterLayout');
      if (live.version === layout.version && foreignChangesIn(live, desired).length === 0)
        await api.post('UpdateClusterLayout', { roles });
    }),
  ];
}

/** Adds what the other sites have asked for to the writer's own change. */
export function withRequests(context: LayoutContext, own: DesiredLayout): DesiredLayout {
  const { cluster, overview } = context;
  const current = overview.layout.roles;
  const staged = requestsIn(overview.layout).filter(({ id }) => !hasId(own.roles, id));
  // Garage applies all that is staged, so a request that must not be granted is staged as a removal.
  // Its site asks again when the node is back.
  const dropped = staged.filter(
    (role) => !hasId(current, role.id) && (isLeaving(role) || !isUp(overview, role.id)),
  );
  const granted = staged.filter((role) => !isLeaving(role) && !dropped.includes(role));
  const roles = [...own.resultingRoles.filter(({ id }) => !hasId(granted, id)), ...granted];

  // A site that has gone silent since it asked keeps its roles, as only its nodes can hand over data.
  const isHeard = (role: Role) =>
    roles.some((each) => authorOf(each) === authorOf(role) && isUp(overview, each.id));
  const leaving = roles.filter(
    (role) =>
      (isLeaving(role) || hasId(staged.filter(isLeaving), role.id)) &&
      !isAuthor(cluster, role) &&
      (role.capacity === null || isHeard(role)),
  );
  const refusal = leaving.some(({ capacity }) => capacity !== null)
    ? refusalToShrink(
        context,
        roles.filter((role) => !leaving.includes(role)),
      )
    : undefined;
  const removed = leaving.filter(({ capacity }) => !refusal || capacity === null);

  const removalOf = ({ id }: Role) => ({ id, remove: true as const });
  const changes = [...own.roles, ...granted, ...removed.map(removalOf)];
  const isChange = changes.length > 0 || own.parameters !== undefined;
  return {
    ...own,
    roles: isChange ? [...changes, ...dropped.map(removalOf)] : [],
    resultingRoles: roles.filter((role) => !removed.includes(role)),
    refusal: own.refusal ?? refusal,
  };
}
