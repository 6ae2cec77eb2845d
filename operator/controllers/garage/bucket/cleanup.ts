/** Aborts a bucket's old unfinished uploads when the annotation `cleanup-mpu` asks for that. */
import { BUCKET, bucketAnnotations } from '../../../../crds/garage/index.js';
import type { ActionResults } from '../common.js';
import type { Operation, Target } from '../operations/operation.js';
import { type NoTarget, planOperations } from '../operations/plan.js';
import type { BucketPlanBuilder, ExistingBucket } from './types.js';

const DEFAULT_AGE_MS = 24 * 3_600_000;

interface CleanupTarget extends Target {
  readonly bucketId: string;
  readonly olderThanSecs: number;
}

const cleanup: Operation<CleanupTarget, boolean> = {
  type: 'CleanupMultipartUploads',
  annotation: bucketAnnotations.cleanupMpu,
  option: bucketAnnotations.cleanupMpuOlderThan,
  async run({ api, bucketId, olderThanSecs }) {
    const { uploadsDeleted } = await api.post<{ uploadsDeleted: number }>(
      'CleanupIncompleteUploads',
      { bucketId, olderThanSecs },
    );
    return `unfinished uploads older than ${olderThanSecs}s that were aborted: ${uploadsDeleted}`;
  },
};

export function planCleanup(
  builder: BucketPlanBuilder,
  found: ExistingBucket | NoTarget,
  { results, now }: { readonly results: ActionResults; readonly now: Date },
): void {
  const age = bucketAnnotations.cleanupMpuOlderThan.valueIn(builder.resource) ?? DEFAULT_AGE_MS;
  // Garage subtracts the age from the time as unsigned numbers, so a greater age would wrap around
  // and abort every upload.
  const olderThanSecs = Math.ceil(Math.min(age, now.getTime() / 2) / 1000);
  const target =
    'info' in found ? { api: found.api, bucketId: found.info.id, olderThanSecs } : found;
  planOperations(builder, { kind: BUCKET, operations: [cleanup], target, results, now });
}
