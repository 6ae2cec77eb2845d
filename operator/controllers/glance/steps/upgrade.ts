/**
 * Takes the database from one release to the next while the API keeps serving: expand, migrate,
 * roll the pods, contract. `schema.ts` calls it. Each phase is stored in the status before its work
 * begins, so a restart of the operator resumes it.
 */
import { childrenOf } from '../../../../constructs/child.js';
import { annotations, type Glance } from '../../../../constructs/glance/index.js';
import { compareReleases, isRelease, type UpgradePhase } from '../../../../crds/glance/index.js';
import { controllerOf } from '../../../../crds/object.js';
import { type Deployment, hasEnded, isRolledOut, type Pod } from '../../../sdk/index.js';
import { conditions, type GlancePlanBuilder } from '../plan-builder.js';
import { PROGRESS_ANNOTATIONS } from '../progress.js';
import { apiPods } from './deployment.js';
import { jobOf, resultOfStep, runMigration } from './migration.js';

/** For each phase: the condition's reason during it, the event at its end, and the next phase. */
const PHASES = {
  Expanding: { reason: 'ExpandInProgress', done: 'ExpandComplete', next: 'Migrating' },
  Migrating: { reason: 'MigrateInProgress', done: 'MigrateComplete', next: 'RollingUpdate' },
  RollingUpdate: {
    reason: 'UpgradeRollingUpdate',
    done: 'DeploymentRolloutComplete',
    next: 'Contracting',
  },
  Contracting: { reason: 'ContractInProgress', done: 'UpgradeComplete', next: undefined },
} as const;

/** Accepts or refuses a new release. Either way the Deployment is left alone for now. */
export function beginUpgrade(builder: GlancePlanBuilder, installed: string): false {
  const target = builder.resource.spec.openStackRelease;
  const refuse = (reason: string, message: string) =>
    builder.markFailed(conditions.database, reason, message);
  if (!isRelease(installed)) {
    const source = builder.resource.status?.installedRelease
      ? 'status.installedRelease'
      : PROGRESS_ANNOTATIONS.installedRelease;
    return refuse(
      'VersionParseError',
      `${source} is "${installed}", which is no release such as 2026.1`,
    );
  }
  const steps = compareReleases(target, installed);
  if (steps < 0) {
    return refuse(
      'DowngradeNotSupported',
      `the database is at ${installed} and cannot go back to ${target}`,
    );
  }
  if (steps > 1) {
    return refuse(
      'UpgradePathInvalid',
      `${installed} to ${target} skips a release; upgrade one at a time`,
    );
  }
  builder.recordEvent('Normal', 'UpgradeInitiated', `upgrading from ${installed} to ${target}`);
  builder.recordProgress({ targetRelease: target });
  startPhase(builder, 'Expanding');
  return false;
}

/** Returns whether the Deployment may be written, which it may from RollingUpdate on. */
export function continueUpgrade(
  builder: GlancePlanBuilder,
  tree: Glance,
  phase: UpgradePhase,
): boolean {
  const { installedRelease = '', targetRelease = '' } = builder.progress;
  const { openStackRelease: release } = builder.resource.spec;
  if (release !== targetRelease) {
    const abortHint = phase === 'Contracting' ? '' : `, or to ${installedRelease} to abort`;
    const message =
      `an upgrade to ${targetRelease} is under way, but spec.openStackRelease is ${release}; ` +
      `set it to ${targetRelease} to go on${abortHint}`;
    return builder.markFailed(conditions.database, 'UpgradeTargetChanged', message);
  }
  builder.recordProgress({});
  if (runPhase(builder, tree, phase)) completePhase(builder, phase);
  return phase === 'RollingUpdate' || phase === 'Contracting';
}

/**
 * Refuses to go back during Contracting, because db-contract removes what the old release needs.
 * The Job and the new release's pods stay.
 */
export function refuseAbort(builder: GlancePlanBuilder): false {
  const { installedRelease = '', targetRelease = '' } = builder.progress;
  const release = jobOf(builder, 'db-contract')?.metadata.annotations?.[annotations.release];
  if (release === targetRelease && resultOfStep(builder, 'db-contract')?.succeeded) {
    completePhase(builder, 'Contracting');
    return beginUpgrade(builder, targetRelease);
  }
  const message =
    `the upgrade cannot be aborted: db-contract may have removed parts of the schema that ` +
    `${installedRelease} needs; set spec.openStackRelease and the image to ${targetRelease} again`;
  return builder.markFailed(conditions.database, 'UpgradeCannotBeAborted', message);
}

/** Plans the phase's work, and returns whether that is done. */
function runPhase(builder: GlancePlanBuilder, tree: Glance, phase: UpgradePhase): boolean {
  const run = (step: 'db-expand' | 'db-migrate' | 'db-contract') =>
    runMigration(builder, step, tree);
  switch (phase) {
    case 'Expanding':
      return run('db-expand');
    case 'Migrating':
      return run('db-migrate');
    case 'RollingUpdate':
      return oldPodsAreGone(builder, tree, phase) && isOnNewRelease(builder, tree);
    case 'Contracting':
      // This is checked again, because a restore or a manual rollback can bring old pods back.
      return oldPodsAreGone(builder, tree, phase) && run('db-contract');
  }
}

function oldPodsAreGone(builder: GlancePlanBuilder, tree: Glance, phase: UpgradePhase): boolean {
  const { targetRelease } = builder.progress;
  const old = apiPods(builder).filter(
    (pod) => !hasEnded(pod) && pod.metadata.annotations?.[annotations.release] !== targetRelease,
  );
  if (old.length === 0) return true;
  const names = old.map(({ metadata }) => metadata.name).sort();
  const advice = hasRolledOut(builder, tree) ? adviceOnUnmanagedPods(old) : '';
  const message = `waiting for the old release's pods to end: ${names.join(', ')}${advice}`;
  return builder.markFalse(conditions.database, PHASES[phase].reason, message);
}

/**
 * A Deployment that has rolled out has stopped all its old pods, so waiting does not help with one
 * that still runs. Deleting such a pod is not enough if a ReplicaSet would make another.
 */
function adviceOnUnmanagedPods(old: readonly Pod[]): string {
  const sources = old
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata }) => controllerOf(metadata) ?? { kind: 'Pod', name: metadata.name })
    .map(({ kind, name }) => `${kind} ${name}`);
  if (sources.length === 0) return '';
  const listed = [...new Set(sources)].sort().join(', ');
  return `; the Deployment has rolled out without stopping them, so delete ${listed} if they stay`;
}

function hasRolledOut(builder: GlancePlanBuilder, tree: Glance): boolean {
  const [live] = childrenOf(tree.api.deployment).map((child) => builder.children.current(child));
  return live !== undefined && isRolledOut(live as Deployment);
}

function isOnNewRelease(builder: GlancePlanBuilder, tree: Glance): boolean {
  if (hasRolledOut(builder, tree)) return true;
  return builder.markFalse(
    conditions.database,
    PHASES.RollingUpdate.reason,
    "waiting for the new release's pods",
  );
}

function completePhase(builder: GlancePlanBuilder, phase: UpgradePhase): void {
  const { done, next } = PHASES[phase];
  const { targetRelease = '' } = builder.progress;
  builder.recordEvent('Normal', done, `${phase} is complete for ${targetRelease}`);
  if (next) {
    startPhase(builder, next);
  } else {
    builder.recordProgress({
      installedRelease: targetRelease,
      targetRelease: undefined,
      upgradePhase: undefined,
    });
    // The new release's metadata definitions have yet to be loaded.
    builder.markFalse(
      conditions.database,
      'DBSyncInProgress',
      `upgraded to ${targetRelease}; db-sync follows`,
    );
  }
}

/** The phase's work begins in the next pass, once this is stored. */
function startPhase(builder: GlancePlanBuilder, upgradePhase: UpgradePhase): void {
  builder.recordProgress({ upgradePhase });
  builder.markFalse(conditions.database, PHASES[upgradePhase].reason, `${upgradePhase} begins`);
}
