/** Reports a bucket that is at or near a quota, since Garage tells only the clients that it refuses. */
import { conditionOf } from '../../../sdk/index.js';
import type { BucketInfo } from '../admin/types.js';
import type { BucketPlanBuilder } from './types.js';

const QUOTA_AVAILABLE = 'QuotaAvailable';

/** Garage refuses a write that would pass the quota, so a full bucket is seldom exactly at it. */
const NEARLY_FULL_PERCENT = 90;

/** The messages leave out the present use, or each write would cause another Warning. */
export function reportQuota(builder: BucketPlanBuilder, info: BucketInfo): void {
  const quotas = [
    { field: 'maxSize', used: info.bytes, limit: info.quotas.maxSize, unit: 'bytes' },
    { field: 'maxObjects', used: info.objects, limit: info.quotas.maxObjects, unit: 'objects' },
  ].flatMap(({ limit, ...quota }) => (limit === null ? [] : { ...quota, limit }));
  const reaching = (percent: number) =>
    quotas
      .filter(({ used, limit }) => 100 * used >= percent * limit)
      .map(({ field, limit, unit }) => `quotas.${field} (${limit} ${unit})`)
      .join(' and ');

  const [full, nearlyFull] = [reaching(100), reaching(NEARLY_FULL_PERCENT)];
  const remedy = 'delete objects or raise the quota';
  if (full) {
    const message = `the bucket has reached ${full}, so Garage refuses new objects; ${remedy}`;
    builder.warn(QUOTA_AVAILABLE, 'QuotaFull', message);
  } else if (nearlyFull) {
    const message = `the bucket uses at least ${NEARLY_FULL_PERCENT}% of ${nearlyFull}, and Garage refuses what does not fit; ${remedy}`;
    builder.warn(QUOTA_AVAILABLE, 'QuotaNearlyFull', message);
  } else if (quotas.length > 0 || conditionOf(builder.resource, QUOTA_AVAILABLE))
    builder.markTrue(QUOTA_AVAILABLE, 'WithinQuota', 'the bucket is not near any quota');
}
