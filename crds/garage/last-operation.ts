import * as z from 'zod';
import { flag, text } from '../schema/fields.js';
import { optional } from './fields.js';

const outcome = z.enum(['Succeeded', 'Failed', 'Refused', 'Unknown']);

const fields = z.object({
  type: optional(text, 'The operation, such as `Snapshot` or `Repair:Tables`.'),
  triggeredAt: optional(text, 'When the operator took up the request.'),
  succeeded: optional(flag, 'Whether Garage confirmed it.'),
  outcome: optional(
    outcome,
    '`Refused` means that nothing was changed, and `Unknown` that the answer of Garage was lost.',
  ),
  message: optional(text, 'What was done, if it succeeded.'),
  error: optional(text, 'The cause, if it did not succeed.'),
});

/** Clusters, nodes and buckets all have this status field. */
export const lastOperation = optional(fields, 'The result of the latest operation by annotation.');

export type LastOperation = z.output<typeof fields>;
export type OperationOutcome = z.output<typeof outcome>;
