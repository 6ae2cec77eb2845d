/**
 * Turns the annotations that start and abort a factor migration into `status.factorMigration`.
 * Each annotation is removed once it has been answered, so that a refused migration does not begin
 * by surprise when its cause goes away.
 */
import { digest } from '../../../../../constructs/config/hash.js';
import { disksOfNode } from '../../../../../constructs/garage/volumes.js';
import {
  clusterAnnotations,
  type FactorMigrationStatus,
  factorOf,
  isFederated,
} from '../../../../../crds/garage/index.js';
import { timestamp } from '../../../../sdk/index.js';
import { consistencyModeOf, CONSISTENT } from '../effective-spec.js';
import { displayNamesOf, type LayoutContext, type Member, namesOf } from '../members.js';
import { isDraining, isUp } from '../report.js';
import { shortfallOf } from '../layout/roles.js';
import { isReady } from '../status.js';

const { purgeClusterLayout: START, purgeClusterLayoutAbort: ABORT } = clusterAnnotations;

/** Returns the migration that the annotation asks for, which has already failed if it is refused. */
export function requestedMigrationOf(context: LayoutContext): FactorMigrationStatus | undefined {
  const { builder, cluster, now } = context;
  const request = START.valueIn(cluster);
  if (!request) return undefined;
  builder.annotations[START.key] = null;
  const [fromFactor, toFactor] = [factorOf(cluster.spec), request.factor];
  // A GitOps tool may put the annotation back after the migration.
  if (fromFactor === toFactor) return undefined;

  const migration = { fromFactor, toFactor, force: request.force, startedAt: timestamp(now) };
  const refusal = refusalOf(context, migration) ?? whyNotSteady(context);
  if (refusal) return { ...migration, phase: 'Failed', message: `it is refused: ${refusal}` };
  const purgeId = digest([cluster.metadata.uid, now.getTime()]).slice(0, 8);
  return { ...migration, purgeId, phase: 'Validating', message: 'it has been accepted' };
}

/** Returns the migration after the request to abort it. It is absent if it cannot be aborted. */
export function abortOf(migration: FactorMigrationStatus): FactorMigrationStatus | undefined {
  const { phase, aborting } = migration;
  if (aborting) return migration;
  if (phase === 'Validating' || phase === 'ScalingDown')
    return { ...migration, phase: 'Failed', message: `${ABORT.name} stopped it before any purge` };
  if (phase !== 'Purging' && phase !== 'Verifying') return undefined;
  return { ...migration, phase: 'ScalingDown', aborting: true, message: 'it is being aborted' };
}

/** Returns the reason why this cluster cannot be migrated, which no waiting would change. */
export function refusalOf(
  context: LayoutContext,
  { toFactor, force = false }: FactorMigrationStatus,
): string | undefined {
  const { builder, cluster, members } = context;
  const asked = builder.resource;
  if (factorOf(asked.spec) !== toFactor)
    return `spec.replication.factor is ${factorOf(asked.spec)}, and the annotation says ${String(toFactor)}`;
  const staying = members.flatMap(({ role, leaving }) => (role && !leaving ? role : []));
  const shortfall = shortfallOf(asked, staying);
  if (shortfall) return `too few nodes remain, as ${shortfall.message}`;
  if (!force && consistencyModeOf(cluster) !== CONSISTENT)
    return `replication.consistencyMode is not ${CONSISTENT}; change it, or add ",force"`;
  const ephemeral = members.filter(losesDataWhenStopped);
  return ephemeral.length > 0
    ? `stopping all pods would empty the EmptyDir volumes of ${namesOf(ephemeral)}`
    : foreignNodesRefusalOf(context, force);
}

function losesDataWhenStopped({ node, workload }: Member): boolean {
  const hasEmptyDir = disksOfNode(node).some(({ type }) => type === 'EmptyDir');
  return workload !== undefined && !node.spec.gateway && hasEmptyDir;
}

/** A node stops as soon as it meets one with a higher factor, so all must change together. */
function foreignNodesRefusalOf(
  { cluster, members, overview }: LayoutContext,
  force: boolean,
): string | undefined {
  if (isFederated(cluster.spec)) return 'the sites of a federation cannot be restarted at once';
  const { roles } = overview.layout;
  const ownIds = members.flatMap(({ id, workload }) => (workload ? id : []));
  const isStale = (id: string) =>
    !isUp(overview, id) && roles.some((role) => role.id === id && role.capacity === null);
  const others = [
    ...new Set([...roles, ...overview.peers.filter((peer) => peer.isUp)].map(({ id }) => id)),
  ].filter((id) => !ownIds.includes(id) && !(force && isStale(id)));
  if (others.length === 0) return undefined;
  const advice = others.every(isStale) ? '; add ",force" to drop those stale gateway roles' : '';
  return `every node must restart at once, and this cluster has no StatefulSet for ${displayNamesOf(members, others)}${advice}`;
}

/** Returns what is under way or amiss in the cluster, and must end before its nodes are stopped. */
export function whyNotSteady({ members, overview }: LayoutContext): string | undefined {
  const causes = {
    'must first leave and be deleted': ({ leaving, node }: Member) =>
      leaving || node.metadata.deletionTimestamp !== undefined,
    'must not be suspended or invalid': ({ frozen }: Member) => frozen,
    'must be up and have a role': (member: Member) => !member.report || !isReady(member, overview),
  };
  for (const [cause, applies] of Object.entries(causes)) {
    if (members.some(applies)) return `${namesOf(members.filter(applies))} ${cause}`;
  }
  return isDraining(overview) ? 'data is still moving between nodes' : undefined;
}
