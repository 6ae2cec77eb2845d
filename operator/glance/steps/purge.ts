import type { Glance } from '../../../constructs/glance/index.js';
import { conditionOf } from '../../controller.js';
import { diagnose } from '../../workloads/diagnosis.js';
import type { Job } from '../../workloads/objects.js';
import { byRecency, isControlledBy, reported, resultOf } from '../../workloads/state.js';
import { conditions, type GlanceDraft } from '../draft.js';

/** The run that speaks for the purge: the latest to have finished. */
export function decidingRun({ observed }: GlanceDraft): Job | undefined {
  return observed.purgeJobs.filter((job) => resultOf(job)).sort(byRecency)[0];
}

export function schedulePurge(draft: GlanceDraft, tree: Glance): boolean {
  const type = conditions.purge;
  if (!draft.write(tree.dbPurge))
    return draft.fail(type, 'WaitingForDBPurge', 'the CronJob is being written');
  if (draft.resource.spec.dbPurge?.suspend) {
    return draft.pass(
      type,
      'DBPurgeSuspended',
      'the purge is suspended, so the backlog of deleted rows grows',
    );
  }
  const run = decidingRun(draft);
  if (!run || resultOf(run)?.succeeded)
    return draft.pass(type, 'DBPurgeScheduled', 'the purge is scheduled');

  const failure = `Job ${run.metadata.name} failed`;
  const stored = conditionOf(draft.resource, type)?.message;
  // The pod that says why is deleted as the Job fails, so the first account is the best.
  if (stored?.startsWith(failure)) return draft.fail(type, 'DBPurgeJobFailed', stored);
  const pods = draft.observed.pods.filter((pod) => isControlledBy(pod, run));
  const cause = diagnose(pods, draft.advice('db-purge')) ?? reported(run, 'Failed')?.message;
  return draft.warn(type, 'DBPurgeJobFailed', cause ? `${failure}: ${cause}` : failure);
}
