import { DAY_MS, dayOf, isDay, type SiteResource } from '../../crds/site/index.js';
import type { Draft } from '../draft.js';
import { conditions } from './objects.js';

/** Only reports. Nothing is ever stopped or deleted for a date. */
export function reportRetention(draft: Draft<SiteResource>, now: Date): void {
  const type = conditions.retention;
  const date = draft.resource.spec?.configuration?.retention_date ?? '';
  if (!isDay(date)) {
    draft.pass(type, 'Unset', 'no retention date is set');
  } else if (date < dayOf(now)) {
    const message = `the retention date ${date} has passed; nothing is stopped or deleted for it`;
    draft.warn(type, 'Expired', message, 'RetentionExpired');
  } else {
    draft.pass(type, 'Current', `the retention date is ${date}`);
    draft.recheckAfterMs = DAY_MS - (now.getTime() % DAY_MS);
  }
}
