/**
 * Changes the replication factor of a cluster that holds data, which Garage allows only if every
 * node stops and forgets its layout. `plan.ts` calls this last, and each pass stores the phase that
 * the next one goes on from.
 */
import {
  activeMigrationOf,
  clusterAnnotations,
  factorOf,
  type FactorMigrationStatus,
} from '../../../../../crds/garage/index.js';
import { PAUSE_ANNOTATION } from '../../../../../crds/object.js';
import { conditionOf, timestamp } from '../../../../sdk/index.js';
import { ADMIN_API_READY } from '../../connection.js';
import { recordFactor } from '../effective-spec.js';
import { TOPOLOGY } from '../layout/plan.js';
import { type MigrationInput, PHASES } from './phases.js';
import { abortOf, requestedMigrationOf } from './request.js';
import { holdsTraffic } from './state.js';

const FACTOR_APPLIED = 'ReplicationFactorApplied';

const { purgeClusterLayout: START, purgeClusterLayoutAbort: ABORT } = clusterAnnotations;

export function planMigration(input: MigrationInput): void {
  const { metadata, spec } = input.cluster;
  // Such a cluster still stores its status, from which the StatefulSets would follow a new phase.
  if (spec.maintenance?.suspended === true || metadata.annotations?.[PAUSE_ANNOTATION] === 'true')
    return;
  const active = activeMigrationOf(input.cluster);
  const next = nextMigrationOf(input, active);
  if (next) reportMigration(input, next, next.phase !== active?.phase);
  else reportFactor(input);
}

function reportMigration(
  { builder, now }: MigrationInput,
  next: FactorMigrationStatus,
  isNewPhase: boolean,
): void {
  const { phase = 'Validating', fromFactor, toFactor, aborting, message = '' } = next;
  const summary = `the migration from factor ${String(fromFactor)} to ${String(toFactor)}`;
  const hasEnded = phase === 'Completed' || phase === 'Failed';
  builder.status.factorMigration = {
    ...next,
    ...(isNewPhase && { phaseStartedAt: timestamp(now) }),
    ...(hasEnded && { completedAt: timestamp(now) }),
  };
  if (isNewPhase) {
    const type = phase === 'Failed' ? 'Warning' : 'Normal';
    builder.recordEvent(type, `FactorMigration${phase}`, `${summary}: ${message}`);
  }
  // The factor changes in the same write as the phase, so that no pod starts with only one of them.
  if (phase === 'Purging') recordFactor(builder, aborting ? fromFactor : toFactor);
  if (hasEnded) return;
  builder.markFalse(FACTOR_APPLIED, phase, `${summary}: ${message}`);
  builder.markFalse(TOPOLOGY, 'FactorMigration', `${summary} is in its phase ${phase}: ${message}`);
  // This keeps buckets and keys from acting on tables that are incomplete.
  if (holdsTraffic(next))
    builder.markFalse(ADMIN_API_READY, 'FactorMigration', `${summary} has stopped all requests`);
}

function nextMigrationOf(
  input: MigrationInput,
  active: FactorMigrationStatus | undefined,
): FactorMigrationStatus | undefined {
  const { builder, cluster, context } = input;
  const isAborted = ABORT.valueIn(cluster) === true;
  if (isAborted) builder.annotations[ABORT.key] = null;
  if ((active ?? isAborted) && START.valueIn(cluster)) builder.annotations[START.key] = null;
  if (!active) return context && !isAborted ? requestedMigrationOf(context) : undefined;

  if (isAborted) {
    const aborted = abortOf(active);
    if (aborted) return aborted;
    const message = `${ABORT.name} came too late, since data may have moved to the new layout`;
    builder.recordEvent('Warning', 'FactorMigrationNotAborted', message);
  }
  return { ...active, ...PHASES[active.phase ?? '']?.(input, active) };
}

function reportFactor({ builder, cluster }: MigrationInput): void {
  const [inForce, asked] = [factorOf(cluster.spec), factorOf(builder.resource.spec)];
  if (inForce === asked) {
    if (conditionOf(cluster, FACTOR_APPLIED))
      builder.markTrue(FACTOR_APPLIED, 'Applied', `the factor is ${inForce}`);
    return;
  }
  const { phase, message = '' } = cluster.status?.factorMigration ?? {};
  const failure = phase === 'Failed' ? ` The last attempt has ended: ${message}.` : '';
  const command = `kubectl annotate garagecluster ${cluster.metadata.name} ${START.key}=factor=${asked}`;
  builder.warn(
    FACTOR_APPLIED,
    'MigrationRequired',
    `the factor stays ${inForce}, because a change to ${asked} stops all nodes for a while.${failure} To start it: ${command}`,
  );
}
