/**
 * Decides which GarageCluster applies the next layout. Garage checks a new version only against the
 * called node's copy, so two sites could each make a different one, and break the cluster. The writer
 * of a version therefore follows from the version before it, on which all sites agree even while they
 * cannot reach each other.
 */
import { isFederated, isFollower, sharesLayout } from '../../../../../crds/garage/index.js';
import type { Role } from '../../admin/types.js';
import type { LayoutContext } from '../members.js';
import { authorOf, EXTERNAL_TAG, isAuthor, isFromSite, requestsIn, writerSinceOf } from './tags.js';

/**
 * How long a claim must be staged before its site acts on it. Every site gives way to a better claim
 * that it sees, and Garage's nodes compare what is staged every 10 s.
 */
const CLAIM_MS = 20_000;

interface Claim {
  readonly stagedAt: number;
  readonly isDue: boolean;
}

export interface Election {
  readonly isWriter: boolean;
  /** A role of the site that writes, or will once its claim is due. */
  readonly winner?: Role;
  /** Whether this site wins only by what it has staged, which the others must have time to see. */
  readonly isClaiming?: boolean;
}

/** The latest `Writer` wins, and among equals the lowest UID. */
function winnerAmong(roles: readonly Role[]): Role | undefined {
  const [winner] = roles.toSorted(
    (a, b) =>
      writerSinceOf(b) - writerSinceOf(a) ||
      Number((authorOf(a) ?? '') > (authorOf(b) ?? '')) -
        Number((authorOf(a) ?? '') < (authorOf(b) ?? '')),
  );
  return winner;
}

/** Edge gateways and handles write only to a Garage whose storage no operator runs. */
function candidatesIn(roles: readonly Role[]): Role[] {
  const storage = roles.filter(
    (role) =>
      role.capacity !== null && authorOf(role) !== undefined && !role.tags.includes(EXTERNAL_TAG),
  );
  return storage.length > 0 ? storage : roles.filter(isFromSite);
}

function isOwnSite({ cluster, members, overview }: LayoutContext, role: Role | undefined): boolean {
  if (!role) return false;
  // A restored cluster has a new UID, while its roles still have the old one.
  const isRestored = candidatesIn(overview.layout.roles).some(
    (each) =>
      authorOf(each) === authorOf(role) &&
      members.some(({ node, id, lostId }) => !node.spec.external && (lostId ?? id) === each.id),
  );
  return isAuthor(cluster, role) || isRestored;
}

function claimsIn({ overview }: LayoutContext): Role[] {
  return requestsIn(overview.layout).filter((role) => writerSinceOf(role) > 0);
}

/** Whether the layout has, or is about to have, storage that another GarageCluster runs. */
export function isContested(context: LayoutContext): boolean {
  return (
    sharesLayout(context.cluster.spec) ||
    claimsIn(context).length > 0 ||
    candidatesIn(context.overview.layout.roles).some(
      (role) => isFromSite(role) && !isOwnSite(context, role),
    )
  );
}

/** Whether every other site has staged its part of the first layout, and so is in the election. */
function haveAllStaged({ overview, sites = [] }: LayoutContext): boolean {
  const staged = requestsIn(overview.layout).filter(({ tags }) => !tags.includes(EXTERNAL_TAG));
  const ids = [
    ...sites.flatMap(({ report }) => report?.entryIds ?? []),
    ...overview.peers.filter(({ isUp }) => isUp).map(({ id }) => id),
  ];
  return ids.every((id) => staged.some((role) => role.id === id));
}

export function electionOf(context: LayoutContext): Election {
  const { cluster, overview, results } = context;
  const requests = requestsIn(overview.layout);
  const incumbents = candidatesIn(overview.layout.roles);
  const winner = winnerAmong(
    incumbents.length > 0 ? [...incumbents, ...claimsIn(context)] : candidatesIn(requests),
  );
  if (isFollower(cluster.spec)) return { isWriter: false, winner };
  if (!isContested(context)) return { isWriter: true };
  if (!isOwnSite(context, winner)) return { isWriter: false, winner };
  if (isOwnSite(context, winnerAmong(incumbents))) return { isWriter: true, winner };

  if (overview.layout.version === 0) {
    if (haveAllStaged(context)) return { isWriter: true, winner };
    // Only a `Writer` goes on without the others, since those may be followers that stage nothing.
    if (!winner || writerSinceOf(winner) === 0) return { isWriter: false };
  }
  const claim = results.get(claimIdOf(context))?.value as Claim | undefined;
  return { isWriter: claim?.isDue === true, winner, isClaiming: true };
}

/** Whether this GarageCluster may apply or revert the layout, or skip dead nodes. */
export function isLayoutWriter(context: LayoutContext): boolean {
  return electionOf(context).isWriter;
}

function claimIdOf({ overview }: LayoutContext): string {
  return `claim layout ${overview.layout.version + 1}`;
}

/** Times a claim in an action's result, so that the wait starts again if the claim is ever lost. */
export function timeClaim(context: LayoutContext): void {
  const id = claimIdOf(context);
  const last = context.results.get(id)?.value as Claim | undefined;
  context.builder.actions.push({
    id,
    run(): Claim {
      const stagedAt = last?.stagedAt ?? Date.now();
      return { stagedAt, isDue: Date.now() - stagedAt >= CLAIM_MS };
    },
  });
  if (!last?.isDue) context.builder.requeueAfterMs = 1000;
}

/** Returns the number in this site's writer tag, if it is a `Writer`. It is fixed once it has roles. */
export function ownWriterSinceOf({
  cluster,
  members,
  overview,
}: LayoutContext): number | undefined {
  const { spec, status } = cluster;
  if (!isFederated(spec) || spec.layoutManagement?.siteRole !== 'Writer') return undefined;
  const hasRoles = members.some(({ role }) => role);
  return (hasRoles ? status?.layoutWriter?.since : undefined) ?? overview.layout.version + 1;
}
