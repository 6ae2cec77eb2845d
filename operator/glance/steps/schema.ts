import { annotations, type Glance } from '../../../constructs/glance/index.js';
import { releaseOfTag } from '../../../crds/glance/index.js';
import { conditions, type GlanceDraft } from '../draft.js';
import {
  isAtWork,
  jobOf,
  MIGRATION_STEPS,
  resultOfStep,
  runMigration,
  schemaOf,
  UPGRADE_STEPS,
} from './migration.js';
import { beginUpgrade, continueUpgrade } from './upgrade.js';

/** The gate of the schema. Returns whether the Deployment may be written. */
export function migrateSchema(draft: GlanceDraft, tree: Glance): boolean {
  const { openStackRelease: release, image } = draft.resource.spec;
  draft.keep(...MIGRATION_STEPS.map((step) => jobOf(draft, step)));
  if (draft.progress.upgradePhase && release === draft.progress.installedRelease)
    abortUpgrade(draft);
  const { installedRelease, upgradePhase } = draft.progress;
  if (!upgradePhase) dropAbortedJobs(draft);

  const tagged = releaseOfTag(image.tag);
  if (tagged && tagged !== release) {
    const message = `spec.image.tag names the release ${tagged}, but spec.openStackRelease is ${release}`;
    return draft.fail(conditions.database, 'ImageReleaseMismatch', message);
  }
  if (upgradePhase) return continueUpgrade(draft, tree, upgradePhase);
  if (installedRelease && installedRelease !== release)
    return beginUpgrade(draft, installedRelease);
  return sync(draft, tree);
}

function sync(draft: GlanceDraft, tree: Glance): boolean {
  const { openStackRelease: release } = draft.resource.spec;
  const syncedSchema = schemaOf(draft.resource);
  const message = `the schema is that of ${release}`;
  if (draft.progress.syncedSchema === syncedSchema) {
    // What is left of an edit that was taken back would otherwise keep trying.
    if (!resultOfStep(draft, 'db-sync') && !isAtWork(draft, 'db-sync'))
      draft.drop(jobOf(draft, 'db-sync'));
  } else if (runMigration(draft, 'db-sync', tree.dbSync)) {
    draft.announce('Normal', 'DatabaseSynced', message);
  } else {
    return false;
  }
  draft.advance({ installedRelease: release, syncedSchema });
  return draft.pass(conditions.database, 'DatabaseSynced', message);
}

function abortUpgrade(draft: GlanceDraft): void {
  const { targetRelease = '', upgradePhase = '' } = draft.progress;
  const message = `the upgrade to ${targetRelease} was aborted while ${upgradePhase}; no schema change is undone`;
  draft.announce('Normal', 'UpgradeAborted', message);
  draft.advance({ targetRelease: undefined, upgradePhase: undefined });
}

/** Judged by the Jobs themselves, so that they go even if the operator died on aborting. */
function dropAbortedJobs(draft: GlanceDraft): void {
  const { installedRelease } = draft.progress;
  for (const job of UPGRADE_STEPS.map((step) => jobOf(draft, step))) {
    const release = job?.metadata.annotations?.[annotations.release];
    if (installedRelease && release !== installedRelease) draft.drop(job);
  }
}
