import * as z from 'zod';
import { flag, int32, int64, quantity, text } from '../schema/fields.js';
import { commonStatus } from '../schema/metadata.js';
import { memberCycleFields, storageDrain } from './drain-status.js';
import { optional } from './fields.js';
import { lastOperation } from './last-operation.js';
import { restartFields } from './restart-status.js';
import { poolStatusFields } from './pools.js';
import { factorMigration } from './migration-status.js';
import { redundancy } from './redundancy-status.js';
import { siteStatusFields } from './sites.js';

const disk = z.object({
  total: optional(quantity, 'Its size.'),
  available: optional(quantity, 'Roughly what is free.'),
  usedPercent: optional(int32, 'The share in use.'),
});

/**
 * What the cluster controller observes about a node. The GarageNode's status repeats these fields.
 */
export const observedNodeFields = {
  nodeId: optional(text, 'The identity that the node is known by.'),
  zone: optional(text, 'Its zone in the layout.'),
  tags: optional(z.array(text), 'Its tags in the layout.'),
  inLayout: optional(flag, 'Whether it has a role.'),
  partitions: optional(int64, 'How many of the 256 partitions it stores.'),
  connected: optional(flag, 'Whether the other nodes reach it.'),
  address: optional(text, 'Its RPC address.'),
  hostname: optional(text, 'The name that it reports.'),
  version: optional(text, 'Its version of Garage.'),
  observedPodUid: optional(text, 'The pod that this was seen on.'),
  dataPartition: optional(disk, 'The file system of its blocks.'),
  metadataPartition: optional(disk, 'The file system of its metadata.'),
};

const member = z.object({
  name: text.describe('The name of the GarageNode.'),
  uid: text.describe('Its UID.'),
  ...observedNodeFields,
  strangerId: optional(text, 'The identity that its pod runs, if that is not `nodeId`.'),
  ...memberCycleFields,
  drained: optional(flag, 'Whether it has left the layout, and other nodes hold its blocks.'),
  departure: optional(
    z.enum(['Drained', 'Undrained']),
    'Set once a deleted GarageNode may go. An `Undrained` one keeps its claims.',
  ),
});
export type MemberStatus = z.output<typeof member>;

const count = (what: string) => optional(int32, what);

const health = z.object({
  status: optional(text, '`healthy`, `degraded` or `unavailable`.'),
  healthy: optional(flag, 'Whether every storage node is up.'),
  available: optional(flag, 'Whether every partition has a quorum.'),
  knownNodes: count('Nodes ever met.'),
  connectedNodes: count('Nodes that are up.'),
  storageNodes: count('Storage nodes in the layout.'),
  storageNodesOk: count('Those that are up.'),
  partitions: count('All partitions.'),
  partitionsQuorum: count('Those with a quorum.'),
  partitionsAllOk: count('Those with every copy up.'),
});

const layoutHistory = z.object({
  currentVersion: optional(int64, 'The newest version.'),
  minAck: optional(int64, 'The newest that every node knows.'),
  versions: optional(
    z.array(
      z.object({
        version: optional(int64, 'Its number.'),
        status: optional(text, '`Current`, `Draining` or `Historical`.'),
        storageNodes: count('Its storage nodes.'),
        gatewayNodes: count('Its gateways.'),
      }),
    ),
    'The recent versions.',
  ),
});

const nodeIds = (what: string) => optional(z.array(text), what);

const layoutPreview = z.object({
  nodesAdded: nodeIds('Those that would get a role.'),
  nodesModified: nodeIds('Those whose role would change.'),
  nodesRemoved: nodeIds('Those that would lose theirs.'),
  zonesAffected: optional(z.array(text), 'Their zones, before and after.'),
});

const blockErrorDetails = z.object({
  count: count('The same as `blockErrors`.'),
  topErrors: optional(
    z.array(
      z.object({
        blockHash: optional(text, 'Its hash, for `garage block info`.'),
        errorCount: count('How often it has failed.'),
      }),
    ),
    'The five blocks that have failed most often.',
  ),
});

const address = optional(text, '`host:port`');

export const clusterStatus = z.object({
  ...commonStatus,
  phase: optional(text, '`Pending` with no node ready, `Degraded` with some, else `Running`.'),
  replicas: count('All GarageNodes.'),
  readyReplicas: count('Those that are connected and have their role.'),
  storageReplicas: count('Storage nodes.'),
  storageReadyReplicas: count('Those that are ready.'),
  gatewayReplicas: count('Gateway nodes.'),
  gatewayReadyReplicas: count('Those that are ready.'),
  scaleReplicas: count('The storage nodes that `spec.storage.replicas` governs.'),
  scaleSelector: optional(text, 'Selects the storage pods.'),
  selector: optional(text, 'Selects all pods.'),
  replicationFactor: count('The factor that the layout was made with.'),
  storageZones: count(
    'The zones that have a storage node. It decides the default of `metadataFsync`.',
  ),
  ipFamily: optional(
    z.enum(['IPv4', 'IPv6']),
    'Whether listeners without a `bindAddress` use `0.0.0.0` or `[::]`, which takes both families.',
  ),
  nodesWithoutSnapshotRoom: optional(
    z.array(text),
    'Nodes that take no default snapshots, because those could fill their volume.',
  ),
  storageNodeLeaving: optional(
    flag,
    "True while a storage node's data is being moved away. The mode stays `consistent` until then.",
  ),
  credentialsSecretName: optional(text, 'The Secret that new pods take their secrets from.'),
  tokenExemption: optional(
    text,
    "On a handle from version 0.1.0: the token and endpoint that need no consent from the token's Secret.",
  ),
  ...restartFields,
  lastOperation,
  purgedBlocks: optional(
    z.array(text),
    'The first digits of the blocks that `purge-blocks` will not purge again.',
  ),
  clusterId: optional(text, 'The lowest storage node id of the first layout that was seen.'),
  buildInfo: optional(
    z.object({
      version: optional(text, 'Its version.'),
      rustVersion: optional(text, 'The version of Rust that it was built with.'),
      features: optional(z.array(text), 'The optional parts that it was built with.'),
    }),
    'What Garage runs.',
  ),
  endpoints: optional(
    z.object({
      s3: address,
      admin: address,
      rpc: address,
      web: address,
      k2v: address,
      metrics: address,
    }),
    'The addresses inside the cluster.',
  ),
  health: optional(health, 'As Garage reports it.'),
  storageStats: optional(
    z.object({
      totalCapacity: optional(quantity, 'The size of all data disks.'),
      usedCapacity: optional(quantity, 'Roughly what is in use.'),
      availableCapacity: optional(quantity, 'Roughly what is free.'),
      totalPartitions: count('All partitions.'),
      healthyPartitions: count('Those with every copy up.'),
    }),
    'Totals of the storage nodes.',
  ),
  layoutVersion: optional(int64, 'The version of the applied layout.'),
  stagedRoles: count('Role changes that are staged and not applied.'),
  stagedLayoutVersion: optional(int64, 'The version that applying the staged changes would make.'),
  layoutPreview: optional(layoutPreview, 'What is staged, by node id.'),
  layoutHistory: optional(layoutHistory, 'Versions that data is moving between.'),
  layoutDiagnosis: optional(text, 'Why the layout is not as the spec asks.'),
  drainingNodes: count('Nodes that only an older layout has.'),
  unreachablePeers: optional(z.array(text), 'Nodes of the layout that are down.'),
  pendingGatewayTombstones: optional(z.array(text), 'Gateway roles whose identity is gone.'),
  gatewayNodesNotInLayout: optional(z.array(text), 'Gateways without a role.'),
  resyncQueueLength: optional(
    int64,
    'Blocks that the storage nodes have yet to check, delayed checks included. Absent unless all answer.',
  ),
  blockErrors: count('Blocks that a storage node has failed to resync. Absent unless all answer.'),
  blockErrorDetails: optional(blockErrorDetails, 'Present while there are such blocks.'),
  ...poolStatusFields,
  redundancy: optional(redundancy, 'The proof that every object has all its copies.'),
  storageDrain: optional(
    storageDrain,
    'The drain that is under way, or the last one that completed.',
  ),
  factorMigration: optional(
    factorMigration,
    'The current or last change of the replication factor.',
  ),
  ...siteStatusFields,
  members: optional(z.array(member), 'One entry for each GarageNode.'),
});

export type GarageClusterStatus = z.output<typeof clusterStatus>;
