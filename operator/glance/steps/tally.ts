import type { Event } from '../../controller.js';
import { type JobResult, resultOf } from '../../workloads/state.js';
import type { GlanceDraft } from '../draft.js';
import { jobOf, MIGRATION_STEPS, resultOfStep } from './migration.js';
import { decidingRun } from './purge.js';

export interface FinishedJob extends JobResult {
  readonly series: 'db_sync' | 'db_purge';
}

/** The Jobs to count. Each one's UID goes into an annotation, so that it counts only once. */
export function tallyJobs(draft: GlanceDraft): FinishedJob[] {
  const purge = decidingRun(draft);
  const jobs = [
    ...MIGRATION_STEPS.map(
      (step) => [step, jobOf(draft, step), resultOfStep(draft, step)] as const,
    ),
    ['db-purge', purge, purge && resultOf(purge)] as const,
  ];
  return jobs.flatMap(([suffix, job, result]) => {
    const annotation = `cobaltcore.c5c3.io/last-${suffix}-job-uid`;
    if (!job || !result || draft.resource.metadata.annotations?.[annotation] === job.metadata.uid)
      return [];
    draft.annotations[annotation] = job.metadata.uid ?? null;
    return { ...result, series: suffix === 'db-purge' ? 'db_purge' : 'db_sync' };
  });
}

export function deferralOf({ series }: FinishedJob): Event {
  return {
    type: 'Warning',
    reason: `${series === 'db_sync' ? 'DBSync' : 'DBPurge'}MetricEmissionDeferred`,
    message:
      'a finished Job is not counted yet, because its UID could not be stored in an annotation',
  };
}
