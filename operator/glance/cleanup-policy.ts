import { kinds } from '../../crds/kinds.js';
import type { Action } from '../controller.js';
import type { Reporting } from '../workloads/objects.js';

export interface Database extends Reporting {
  readonly spec?: { readonly cleanupPolicy?: string };
}

export const CLEANUP_ACTION = 'set the cleanupPolicy of the Database';

/**
 * The action that must succeed before a Database object may go, if there is one. MariaDB drops the
 * schema unless told otherwise, and the reference operator never told it.
 */
export function ensureCleanupPolicy(
  database: Database,
  cleanupPolicy: 'Skip' | 'Delete',
): Action | undefined {
  if ((database.spec?.cleanupPolicy ?? 'Delete') === cleanupPolicy) return undefined;
  return {
    id: CLEANUP_ACTION,
    async run(client) {
      await client.amend(kinds.Database, database, { spec: { cleanupPolicy } });
    },
  };
}
