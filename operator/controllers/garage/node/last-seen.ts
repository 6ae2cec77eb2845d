import type { GarageNodeResource } from '../../../../crds/garage/index.js';
import { type PlanBuilder, soonest, timestamp } from '../../../sdk/index.js';

/** Each new value is a write to the API server, so the time is kept only this precisely. */
const PRECISION_MS = 300_000;

/** Updates `status.lastSeen`. The plan must have set `status.connected` already. */
export function reportLastSeen(builder: PlanBuilder<GarageNodeResource>, now: Date): void {
  if (builder.status.connected !== true) return;
  const untilDue =
    Date.parse(builder.resource.status?.lastSeen ?? '') + PRECISION_MS - now.getTime();
  const isFresh = untilDue > 0;
  if (!isFresh) builder.status.lastSeen = timestamp(now);
  builder.requeueAfterMs = soonest(builder.requeueAfterMs, isFresh ? untilDue : PRECISION_MS);
}
