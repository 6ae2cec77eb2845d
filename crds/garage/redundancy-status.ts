import * as z from 'zod';
import { flag, int32, int64, mapOf, text } from '../schema/fields.js';
import { optional } from './fields.js';
import { evidence } from './verification.js';

const verification = z.object({
  phase: optional(
    z.enum([
      'Idle',
      'Pending',
      'SyncingMetadata',
      'ScanningBlocks',
      'Settling',
      'Partial',
      'Verified',
    ]),
    'The step that the proof has reached.',
  ),
  trigger: optional(text, 'What started it: `Requested`, `NodeChanged` or `LayoutChanged`.'),
  requestToken: optional(text, 'The last value of `verify-redundancy` that was acted on.'),
  layoutVersion: optional(int64, 'The layout in which the topology was recorded.'),
  topologyHash: optional(text, 'A hash of the storage nodes, and of their zones and capacities.'),
  startedAt: optional(text, 'When the proof was started.'),
  verifiedAt: optional(text, 'When a proof last succeeded.'),
  voidedBecause: optional(text, 'Why that proof no longer holds.'),
  currentNodeId: optional(text, 'The node that is being repaired.'),
  completedNodeIds: optional(z.array(text), 'The nodes whose blocks have been scanned.'),
  evidence,
});

const deferredNode = z.object({
  nodeId: text.describe('Its id.'),
  reason: optional(text, '`Down`, `NotReporting` or `RepairFailed`.'),
  since: optional(text, 'When it was skipped.'),
  retryAfter: optional(text, 'The earliest time at which the proof starts again with it.'),
});

const nodeProgress = z.object({
  nodeId: text.describe('Its id.'),
  observed: optional(flag, 'Whether it answered. If not, it has no figures.'),
  resyncQueueLength: optional(int64, 'The blocks that it has yet to check.'),
  resyncIdle: optional(flag, 'Whether none of those checks is due.'),
  blockErrors: optional(int32, 'The blocks that it has failed to resync.'),
  metadataSyncPartitions: optional(int32, 'The partitions that its table syncs have left.'),
  blockRepairProgress: optional(text, 'How far its running block repair has come.'),
});

const storageNodes = z.object({
  total: optional(int32, 'Those of the layout.'),
  local: optional(int32, 'Those that this cluster runs.'),
  remote: optional(int32, 'Those that run elsewhere.'),
  verified: optional(int32, 'The local ones that the current proof has scanned.'),
});

const coordination = z.object({
  remoteRepairWorkerIds: optional(mapOf(int64), 'The last block repair of each remote node.'),
  lastRemoteRepairAt: optional(text, 'When one was last seen to run.'),
  lastRemoteRepairNodeId: optional(text, 'The node that ran it.'),
});

export const redundancy = z.object({
  scope: optional(text, '`Cluster` if this site runs every storage node, or else `Local`.'),
  storageNodes: optional(storageNodes, 'Counts of the storage nodes.'),
  verification: optional(verification, 'The current or last proof.'),
  deferredNodes: optional(z.array(deferredNode), 'The nodes that the proof has skipped.'),
  coordination: optional(coordination, 'How the sites of a federation take turns.'),
  nodes: optional(z.array(nodeProgress), 'What each storage node has left to do.'),
  progressObservedAt: optional(text, 'When those figures were last written.'),
  lastProgressAt: optional(text, 'When a running proof or one of those figures last moved.'),
});

export type RedundancyStatus = z.output<typeof redundancy>;
