/** The parts of the admin API's answers that the operator reads. */
import type { Access } from '../../../../crds/garage/index.js';

export interface Role {
  readonly id: string;
  readonly zone: string;
  /** A gateway has the capacity `null`. */
  readonly capacity: number | null;
  readonly tags: readonly string[];
}

export type RoleChange = Role | { readonly id: string; readonly remove: true };

export interface LayoutParameters {
  readonly zoneRedundancy: 'maximum' | { readonly atLeast: number };
}

export interface Layout {
  readonly version: number;
  readonly roles: readonly (Role & { readonly storedPartitions?: number | null })[];
  readonly parameters: LayoutParameters;
  readonly stagedRoleChanges: readonly RoleChange[];
  readonly stagedParameters: LayoutParameters | null;
}

export interface LayoutHistory {
  readonly currentVersion: number;
  readonly minAck: number;
  readonly versions: readonly { readonly version: number; readonly status: string }[];
}

export interface Partition {
  readonly available: number;
  readonly total: number;
}

export interface NodeInfo {
  readonly nodeId: string;
  readonly garageVersion: string;
  readonly rustVersion?: string;
  readonly garageFeatures?: readonly string[] | null;
}

export interface Peer {
  readonly id: string;
  readonly isUp: boolean;
  /** Whether the node is only in an older layout, from which data is still moving. */
  readonly draining: boolean;
  readonly addr?: string | null;
  readonly hostname?: string | null;
  readonly garageVersion?: string | null;
  readonly dataPartition?: Partition | null;
  readonly metadataPartition?: Partition | null;
}

export interface ClusterStatus {
  readonly layoutVersion: number;
  readonly nodes: readonly Peer[];
}

export interface Health {
  readonly status: string;
  readonly knownNodes: number;
  readonly connectedNodes: number;
  readonly storageNodes: number;
  readonly storageNodesUp: number;
  readonly partitions: number;
  readonly partitionsQuorum: number;
  readonly partitionsAllOk: number;
}

export interface Worker {
  /** The ids rise with each worker, and start again with the process. */
  readonly id: number;
  readonly name: string;
  readonly state: unknown;
  readonly errors: number;
  readonly progress?: string | null;
  readonly queueLength?: number | null;
}

export interface BlockError {
  readonly blockHash: string;
  /** How many objects still use the block. */
  readonly refcount: number;
  readonly errorCount: number;
  readonly lastTrySecsAgo: number;
}

export interface BucketInfo {
  readonly id: string;
  readonly created: string;
  readonly globalAliases: readonly string[];
  readonly objects: number;
  readonly bytes: number;
  readonly quotas: { readonly maxSize: number | null; readonly maxObjects: number | null };
  readonly websiteAccess: boolean;
  readonly websiteConfig?: {
    readonly indexDocument: string;
    readonly errorDocument?: string | null;
  } | null;
  readonly keys: readonly {
    readonly accessKeyId: string;
    readonly name: string;
    readonly permissions: Required<Access>;
    readonly bucketLocalAliases: readonly string[];
  }[];
  readonly unfinishedMultipartUploads: number;
  readonly unfinishedMultipartUploadParts: number;
  readonly unfinishedMultipartUploadBytes: number;
}

export type ListedBucket = Pick<BucketInfo, 'id' | 'globalAliases'>;

export interface KeyInfo {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly name: string;
  readonly created?: string | null;
  readonly expiration?: string | null;
  readonly expired: boolean;
  readonly permissions: { readonly createBucket: boolean };
  readonly buckets: readonly (ListedBucket & {
    readonly localAliases: readonly string[];
    readonly permissions: Required<Access>;
  })[];
}
