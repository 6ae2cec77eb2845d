/** The status of a drain, and of a cycle, which ends with one. */
import * as z from 'zod';
import { int64, text } from '../schema/fields.js';
import { optional } from './fields.js';
import { evidence } from './verification.js';

const actor = z.object({
  kind: optional(text, 'Its kind.'),
  name: optional(text, 'Its name.'),
  uid: optional(text, 'Its UID.'),
});

export const storageDrain = z.object({
  phase: optional(
    text,
    '`WaitingForLayout`, `SyncingMetadata`, `ScanningBlocks`, `Settling` or `Completed`.',
  ),
  actor: optional(actor, 'The GarageNode that leaves, or the cluster if several do.'),
  targetHash: optional(text, 'A hash of the nodes that leave.'),
  removedStorageNodeIds: optional(z.array(text), 'Their ids.'),
  verificationNodeIds: optional(z.array(text), 'The nodes that must hold their blocks.'),
  layoutVersion: optional(int64, 'The layout that the blocks are verified against.'),
  startedAt: optional(text, 'When the drain began.'),
  completedAt: optional(text, 'When the blocks were shown to be elsewhere.'),
  evidence,
});

export type StorageDrainStatus = z.output<typeof storageDrain>;

/** The cluster controller records these for a member, and the GarageNode's status repeats them. */
export const cycleFields = {
  cyclePhase: optional(
    z.enum(['Provisioning', 'Syncing', 'Draining']),
    'How far its replacement by a fresh node has come.',
  ),
  cycleSiblingName: optional(text, 'The GarageNode that replaces it.'),
  cycleSiblingNodeId: optional(text, 'The identity of that node.'),
};

export const memberCycleFields = {
  ...cycleFields,
  cycleMessage: optional(text, 'What its cycle waits for, or why none can begin.'),
  cycleEvidence: evidence,
};
