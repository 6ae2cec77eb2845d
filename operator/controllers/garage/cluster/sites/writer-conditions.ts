/** Reports which GarageCluster applies layouts, and what this one is waiting for it to do. */
import { isDeepStrictEqual } from 'node:util';
import { isFollower, sharesLayout } from '../../../../../crds/garage/index.js';
import { conditionOf } from '../../../../sdk/index.js';
import { type Election, ownWriterSinceOf } from './election.js';
import { type LayoutContext, namesOf } from '../members.js';
import type { Refusal } from '../refusals.js';
import { type DesiredLayout, parametersOf } from '../layout/roles.js';

const WRITER = 'LayoutWriter';
export const AWAITING_WRITER = 'AwaitingLayoutWriter';

function writerNameOf({ winner, isClaiming }: Election): string {
  if (isClaiming) return 'this site, once the others have had time to see its claim';
  if (!winner)
    return 'a site that is elected once all have staged their roles, or that has siteRole Writer';
  const name =
    winner.tags.find((tag) => tag.startsWith('cluster:'))?.replace('cluster:', ' ') ?? '';
  return `the GarageCluster${name} in zone ${winner.zone}`;
}

/** Returns what the topology waits for while this site's changes are staged. */
export function reportWriter(
  context: LayoutContext,
  desired: DesiredLayout,
  election: Election,
): Refusal | undefined {
  const { builder, cluster } = context;
  const { spec } = cluster;
  const isInUse = sharesLayout(spec) || !election.isWriter || conditionOf(cluster, WRITER);
  if (!isInUse) return undefined;
  builder.status.layoutWriter = {
    role: isFollower(spec) ? 'Follower' : 'Writer',
    since: ownWriterSinceOf(context),
  };
  const message = `layouts are applied by ${election.isWriter ? 'this site' : writerNameOf(election)}`;
  if (election.isWriter) builder.markTrue(WRITER, 'WriterSite', message);
  else builder.markFalse(WRITER, isFollower(spec) ? 'FollowerSite' : 'OtherSite', message);

  const work = election.isWriter ? undefined : pendingWorkOf(context, desired);
  if (work) builder.markTrue(AWAITING_WRITER, work.reason, `${work.message}; ${message}`);
  else builder.markFalse(AWAITING_WRITER, 'NothingPending', 'no change waits for another site');
  if (election.isWriter) return undefined;
  return {
    reason: AWAITING_WRITER,
    message: `the changes of this site are staged, and ${message}`,
  };
}

function pendingWorkOf(
  { cluster, members, overview }: LayoutContext,
  desired: DesiredLayout,
): Refusal | undefined {
  const joining = members.filter(({ role, leaving }) => !role && !leaving);
  const leaving = members.filter(({ role, lostId, leaving }) => lostId ?? (role && leaving));
  const { version, parameters } = overview.layout;
  if (joining.length > 0)
    return { reason: 'NodesWithoutRole', message: `no role yet for ${namesOf(joining)}` };
  if (leaving.length > 0)
    return {
      reason: 'PendingRoleRemoval',
      message: `a role of ${namesOf(leaving)} must be removed`,
    };
  if (desired.roles.length > 0)
    return { reason: 'PendingRoleChange', message: 'a role differs from the spec' };
  if (isFollower(cluster.spec) && desired.tombstones.length > 0)
    return {
      reason: 'PendingTombstones',
      message: 'the role of a gateway that is gone must be removed',
    };
  if (
    !cluster.spec.storage ||
    version === 0 ||
    isDeepStrictEqual(parameters, parametersOf(cluster))
  )
    return undefined;
  return {
    reason: 'ReplicationChange',
    message: "the layout has the writer's zone redundancy, which differs from this site's",
  };
}
