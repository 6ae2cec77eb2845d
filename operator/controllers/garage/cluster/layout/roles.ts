/**
 * Works out the layout that the GarageNodes ask for, as a change to Garage's current one. A layout
 * gives each node a role, which is its zone, capacity and tags. `plan.ts` decides whether the
 * change may be applied.
 */
import { isDeepStrictEqual } from 'node:util';
import { tierOf } from '../../../../../constructs/garage/names.js';
import {
  factorOf,
  type GarageClusterResource,
  type GarageNodeResource,
  isFederated,
  isFollower,
} from '../../../../../crds/garage/index.js';
import { quantityToBytes } from '../../../../../crds/values/quantity.js';
import type { LayoutParameters, Role } from '../../admin/types.js';
import { consistencyRefusalOf } from './consistency.js';
import { isContested, isLayoutWriter, ownWriterSinceOf } from '../sites/election.js';
import {
  clusterTagOf,
  clusterUidTagOf,
  displayNameOf,
  type Member,
  NODE_ID_ANNOTATION,
  type LayoutContext,
  nodeTagOf,
} from '../members.js';
import { belowFactor, FOLLOWER_REMOVAL, type Refusal } from '../refusals.js';
import { isUp } from '../report.js';
import { isSiteLeaving } from '../sites/drain.js';
import {
  EDGE_TAG,
  EXTERNAL_TAG,
  isAuthor,
  SITE_TAG,
  writerSinceOf,
  writerTagOf,
} from '../sites/tags.js';
import { isSameRole, type LayoutChange } from './staging.js';
import { tombstonesOf } from './tombstones.js';

export interface DesiredLayout extends LayoutChange {
  /** The roles after the change. */
  readonly resultingRoles: readonly Role[];
  /** Why the nodes that are leaving keep their roles for now. */
  readonly refusal?: Refusal;
  /** The ids of this cluster's gateway roles that no node has any longer. */
  readonly tombstones: readonly string[];
}

export function desiredLayoutOf(context: LayoutContext): DesiredLayout {
  const { cluster, members, overview } = context;
  const { version, roles: current, parameters } = overview.layout;
  const tombstones = tombstonesOf(context);
  const unsafe = members.some(givesUpData) ? consistencyRefusalOf(context) : undefined;
  if (isFollower(cluster.spec)) {
    const awaitsRemoval = members.some(({ leaving, role }) => leaving && role);
    const refusal = awaitsRemoval ? FOLLOWER_REMOVAL : unsafe;
    return { version, roles: [], resultingRoles: current, refusal, tombstones };
  }

  const isWriter = isLayoutWriter(context);
  // A site that has just been made `Writer` takes its roles back from the old one.
  const prevails =
    isWriter || current.every((role) => writerSinceOf(role) < (ownWriterSinceOf(context) ?? 0));
  const active = members.filter(
    (member) =>
      !member.frozen &&
      !(unsafe && givesUpData(member)) &&
      (prevails || !isClaimedElsewhere(cluster, member)),
  );
  const assigned = active.flatMap((member) =>
    member.leaving ? [] : (wantedRoleOf(context, member) ?? []),
  );
  const changed = assigned.filter((role) => !current.some((each) => isSameRole(each, role)));
  const lost = active.flatMap(({ id, lostId }) =>
    lostId && assigned.some((role) => role.id === id) ? lostId : [],
  );
  const removesTombstones =
    cluster.spec.layoutManagement?.autoApply === true || isSiteLeaving(cluster);
  const obsolete = [...lost, ...(removesTombstones ? tombstones : [])];
  const leaving = active.flatMap((member) =>
    member.leaving ? (member.role?.id ?? member.lostId ?? []) : [],
  );

  const rolesWithout = (removed: readonly string[]) => [
    ...current.filter(({ id }) => !removed.includes(id) && !changed.some((role) => role.id === id)),
    ...changed,
  ];
  const refusal =
    leaving.length > 0
      ? refusalToShrink(context, rolesWithout([...obsolete, ...leaving]))
      : undefined;
  const removed = refusal ? obsolete : [...obsolete, ...leaving];
  const wantedParameters = isWriter && cluster.spec.storage ? parametersOf(cluster) : parameters;
  return {
    version,
    roles: [...changed, ...removed.map((id) => ({ id, remove: true as const }))],
    parameters: isDeepStrictEqual(wantedParameters, parameters) ? undefined : wantedParameters,
    resultingRoles: rolesWithout(removed),
    refusal: refusal ?? unsafe,
    tombstones,
  };
}

/**
 * Whether a storage node id is about to lose its role, because its GarageNode is deleted or a new
 * id replaces it.
 */
function givesUpData({ node, leaving, drained, role, lostId }: Member): boolean {
  const hasJoined = role !== undefined || Boolean(node.metadata.annotations?.[NODE_ID_ANNOTATION]);
  return !node.spec.gateway && (lostId !== undefined || (leaving && !drained && hasJoined));
}

/** Two sites describe one node if one runs it and the other has an `external` GarageNode for it. */
function isClaimedElsewhere(cluster: GarageClusterResource, { node, role }: Member): boolean {
  if (!role || isAuthor(cluster, role) || !isFederated(cluster.spec)) return false;
  return node.spec.external !== undefined || role.tags.includes(EXTERNAL_TAG);
}

/**
 * A node gets its first role only while it is up. An existing role can also change while it is
 * down.
 */
function wantedRoleOf(
  context: LayoutContext,
  { node, id, role, zone = role?.zone }: Member,
): Role | undefined {
  const { cluster, overview } = context;
  if (!id || !zone || !(role ?? isUp(overview, id))) return undefined;
  const { gateway, capacity = 0, tags = [] } = node.spec;
  const builtInTags = [clusterTagOf(cluster), clusterUidTagOf(cluster), `tier:${tierOf(node)}`];
  return {
    id,
    zone,
    capacity: gateway ? null : Number(quantityToBytes(capacity)),
    tags: [
      ...new Set([
        ...builtInTags,
        ...siteTagsOf(context, node),
        ...(cluster.spec.defaultNodeTags ?? []),
        ...tags,
        nodeTagOf(node),
      ]),
    ],
  };
}

function siteTagsOf(context: LayoutContext, { spec }: GarageNodeResource): string[] {
  if (context.cluster.spec.connectTo) return spec.external ? [EXTERNAL_TAG] : [EDGE_TAG];
  if (!isContested(context)) return [];
  if (spec.external) return [EXTERNAL_TAG];
  const since = ownWriterSinceOf(context);
  return since && !spec.gateway ? [SITE_TAG, writerTagOf(since)] : [SITE_TAG];
}

export function parametersOf({ spec }: GarageClusterResource): LayoutParameters {
  const atLeast = spec.replication?.zoneRedundancyMinZones;
  return { zoneRedundancy: atLeast ? { atLeast } : 'maximum' };
}

/** Returns the reason why Garage could not place every copy on these roles, if there is one. */
export function shortfallOf(
  { spec }: GarageClusterResource,
  roles: readonly Role[],
): Refusal | undefined {
  const storage = roles.filter(({ capacity }) => capacity !== null);
  const zones = new Set(storage.map(({ zone }) => zone)).size;
  const atLeast = spec.replication?.zoneRedundancyMinZones ?? 1;
  if (storage.length < factorOf(spec)) return belowFactor(storage.length, factorOf(spec));
  if (zones >= atLeast) return undefined;
  return {
    reason: 'TooFewZones',
    message: `that makes ${zones} zones, and zoneRedundancyMinZones is ${atLeast}`,
  };
}

export function refusalToShrink(
  { cluster, members, overview }: LayoutContext,
  remaining: readonly Role[],
): Refusal | undefined {
  const down = remaining.filter(({ id, capacity }) => capacity !== null && !isUp(overview, id));
  const names = down.map(({ id }) => displayNameOf(members, id)).join(', ');
  const waiting = { reason: 'NodesDown', message: `${names} must be up to take over the data` };
  return shortfallOf(cluster, remaining) ?? (down.length > 0 ? waiting : undefined);
}
