/**
 * The settings and the stored progress of a verification, by which the operator shows that the
 * storage nodes hold every block. A drain, a cycle, a factor migration and the redundancy proof each
 * run one.
 */
import * as z from 'zod';
import { flag, int64, mapOf, stringMap, text } from '../schema/fields.js';
import { duration, optional } from './fields.js';

export const redundancyVerification = z.object({
  onTopologyChange: optional(
    flag,
    'Starts a redundancy proof when storage nodes, zones or capacities change.',
  ),
  nodePause: optional(
    duration,
    'The pause between the block scans of two nodes in a redundancy proof; `2m` if unset.',
  ),
  quietPeriod: optional(
    duration,
    'How long no block may be missing before a proof, drain, cycle or migration ends. If unset, it is one minute more than twice `network.rpcTimeout`, and at least `11m`.',
  ),
  remoteHoldDown: optional(
    duration,
    "How long a redundancy proof waits after another site's block scan; `15m` if unset.",
  ),
});

const evidenceFields = z.object({
  key: text.describe('A hash of what is being verified.'),
  processes: stringMap.describe('The pod and restart count of each GarageNode at the start.'),
  startedAt: text.describe('When this attempt began.'),
  phase: z
    .enum(['SyncingMetadata', 'ScanningBlocks', 'Settling', 'Verified'])
    .describe('The step that it has reached.'),
  pendingNodeIds: z.array(text).describe('The nodes that have yet to finish this step.'),
  tablesLaunchedAt: stringMap.describe('When each running table sync began, by node id.'),
  repairBaselines: mapOf(int64).describe(
    'The id of the last block repair before each running scan, by node id.',
  ),
  waitUntil: optional(text, 'The end of the current pause or quiet period.'),
});

export type Evidence = z.output<typeof evidenceFields>;

// The upstream operator stores other fields here, and a cluster that is taken over must stay valid.
export const evidence = optional(
  evidenceFields.partial(),
  'What the operator needs to go on after a restart. Its fields may change between releases.',
);
