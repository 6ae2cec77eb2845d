/** The API group, kinds, labels, defaults and limits that all of Garage's code shares. */
import { namespacedKind } from '../kinds.js';

export const GROUP = 'garage.rajsingh.info';

/** Each kind is named with the version in which it is stored. */
export const CLUSTER = namespacedKind(`${GROUP}/v1beta2`, 'GarageCluster', 'garageclusters');
export const NODE = namespacedKind(`${GROUP}/v1beta1`, 'GarageNode', 'garagenodes');
export const BUCKET = namespacedKind(`${GROUP}/v1beta1`, 'GarageBucket', 'garagebuckets');
export const KEY = namespacedKind(`${GROUP}/v1beta1`, 'GarageKey', 'garagekeys');
export const TOKEN = namespacedKind(`${GROUP}/v1beta1`, 'GarageAdminToken', 'garageadmintokens');
export const GRANT = namespacedKind(
  `${GROUP}/v1beta1`,
  'GarageReferenceGrant',
  'garagereferencegrants',
);

export const CLUSTER_LABEL = `${GROUP}/cluster`;
export const TIER_LABEL = `${GROUP}/tier`;
export const NODE_LABEL = `${GROUP}/node`;

/** Services select the pods on which this is `true`. A node without a role refuses every key. */
export const SERVING_LABEL = 'glance-operator/serving';

/**
 * A user sets this on a GarageNode to the id that is lost for good, so that its role may be
 * replaced.
 */
export const LOSS_ANNOTATION = `${GROUP}/acknowledge-lost-source`;

/** With the value `true`, a cluster's pods run as the user of their image by default. */
export const IMAGE_USER_ANNOTATION = 'glance-operator/run-as-image-user';

export const DEFAULT_PORTS = { s3: 3900, rpc: 3901, web: 3902, admin: 3903, k2v: 3904 } as const;
export const DEFAULT_FACTOR = 3;
export const DEFAULT_REGION = 'garage';
export const DEFAULT_IMAGE = { repository: 'dxflrs/garage', tag: 'v2.3.0' } as const;
export const DEFAULT_MIGRATION_IMAGE = 'busybox:1.37';

/** The init container that a factor migration adds to each pod. */
export const LAYOUT_CONTAINER_NAME = 'garage-layout';

export const PATHS = {
  config: '/etc/garage',
  metadata: '/data/metadata',
  data: '/data/data',
} as const;

/**
 * A label value has at most 63 characters, and a pod's revision label is the name of its
 * StatefulSet plus 11.
 */
export const MAX_NODE_NAME = 52;
export const MAX_CLUSTER_NAME = MAX_NODE_NAME - '-storage-99'.length;

/**
 * A layout has only 256 partitions, and the cost of polling grows with the square of the number of
 * nodes.
 */
export const MAX_REPLICAS = 256;
/** Disks and tags are repeated for each node of a cluster, so they are bounded as its replicas are. */
export const MAX_DISKS = 64;
export const MAX_TAGS = 64;

export type Tier = 'storage' | 'gateway';
