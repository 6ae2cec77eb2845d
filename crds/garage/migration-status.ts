import * as z from 'zod';
import { flag, int32, text } from '../schema/fields.js';
import { optional } from './fields.js';
import { evidence } from './verification.js';

const phase = z.enum([
  'Validating',
  'ScalingDown',
  'Purging',
  'Verifying',
  'RebuildingLayout',
  'Converging',
  'Completed',
  'Failed',
]);

export const factorMigration = z.object({
  phase: optional(phase, 'The step that it has reached.'),
  fromFactor: optional(int32, 'The factor before the migration.'),
  toFactor: optional(int32, 'The factor that was asked for.'),
  force: optional(flag, 'Whether the request ended in `,force`.'),
  aborting: optional(flag, 'Whether the nodes are being returned to their old layout.'),
  purgeId: optional(text, 'Ends the name of the file in which each node keeps its old layout.'),
  startedAt: optional(text, 'When it was asked for.'),
  phaseStartedAt: optional(text, 'When this phase began.'),
  completedAt: optional(text, 'When it completed or failed.'),
  message: optional(text, 'What it waits for, or why it failed.'),
  evidence,
});

export type FactorMigrationStatus = z.output<typeof factorMigration>;

/** Returns the cluster's factor migration, unless it has none or that has ended. */
export function activeMigrationOf({
  status,
}: {
  readonly status?: { readonly factorMigration?: FactorMigrationStatus };
}): FactorMigrationStatus | undefined {
  const migration = status?.factorMigration;
  const { phase = 'Completed' } = migration ?? {};
  return phase === 'Completed' || phase === 'Failed' ? undefined : migration;
}
