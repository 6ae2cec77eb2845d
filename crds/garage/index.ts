/** The part of Garage's API that the constructs and the controllers use. */
export {
  garageAdminTokenKind,
  type GarageAdminTokenResource,
  type GarageAdminTokenSpecInput,
  tokenTemplateOf,
} from './admin-token.js';
export {
  type Annotation,
  bucketAnnotations,
  clusterAnnotations,
  nodeAnnotations,
  refusedAnnotationsOf,
} from './annotations.js';
export type { GarageBucketSpecInput, LifecycleRule } from './bucket-spec.js';
export {
  aliasOf,
  garageBucketKind,
  type GarageBucketResource,
  type GarageBucketStatus,
} from './bucket.js';
export { factorOf } from './cluster-rules.js';
export {
  type GarageClusterSpec,
  type GarageClusterSpecInput,
  hasPools,
  isAuto,
  isFollower,
} from './cluster-spec.js';
export {
  type GarageClusterStatus,
  type MemberStatus,
  observedNodeFields,
} from './cluster-status.js';
export { garageClusterKind, type GarageClusterResource } from './cluster.js';
export {
  type ConsulDiscovery,
  crashingDiscoveriesOf,
  withheldDiscoveriesOf,
  enabledDiscoveriesOf,
} from './discovery.js';
export type { StorageDrainStatus } from './drain-status.js';
export { garageFamily, OWNS } from './family.js';
export { type Access, type Ref, type Right, RIGHTS } from './fields.js';
export {
  garageReferenceGrantKind,
  type GarageReferenceGrantResource,
  type GarageReferenceGrantSpec,
} from './grant.js';
export {
  BUCKET,
  CLUSTER,
  CLUSTER_LABEL,
  DEFAULT_IMAGE,
  DEFAULT_MIGRATION_IMAGE,
  DEFAULT_PORTS,
  DEFAULT_REGION,
  GRANT,
  GROUP,
  IMAGE_USER_ANNOTATION,
  KEY,
  LAYOUT_CONTAINER_NAME,
  LOSS_ANNOTATION,
  MAX_NODE_NAME,
  MAX_REPLICAS,
  NODE,
  NODE_LABEL,
  PATHS,
  SERVING_LABEL,
  type Tier,
  TIER_LABEL,
  TOKEN,
} from './identity.js';
export type { LastOperation, OperationOutcome } from './last-operation.js';
export { DEFAULT_SECRET_TEMPLATE, type EntryField, entryFieldsOf } from './key-secret.js';
export {
  type BucketPermission,
  garageKeyKind,
  type GarageKeyResource,
  type GarageKeySpecInput,
} from './key.js';
export { activeMigrationOf, type FactorMigrationStatus } from './migration-status.js';
export type { GarageNodeSpec, GarageNodeSpecInput } from './node-spec.js';
export { garageNodeKind, type GarageNodeResource, unsafeStorageChanges } from './node.js';
export { CONTAINER_NAME, DISK_VOLUME, imageOf, NO_SNAPSHOTS, type PodFields } from './pods.js';
export {
  HOST_LABEL,
  type HostDisk,
  hostDisksOf,
  type NodeLocalPool,
  overlap,
  POOL_LABEL,
  VOLUME_MARKER,
} from './pools.js';
export type { RedundancyStatus } from './redundancy-status.js';
export { ADMIN_ENDPOINTS_ANNOTATION, IMPORTABLE_ANNOTATION } from './secret-consent.js';
export { formatSelector } from './selectors.js';
export { portsOf } from './settings.js';
export {
  DEFAULT_NODE_PORT,
  endpointIssuesOf,
  hasTiers,
  isEdgeGateway,
  isFederated,
  type PublicEndpoint,
  type RemoteCluster,
  remoteSitesOf,
  sharesLayout,
} from './sites.js';
export type { Evidence } from './verification.js';
export { disksOf, type TierVolume, type Volume } from './volumes.js';
