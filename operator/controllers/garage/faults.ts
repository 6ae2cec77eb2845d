import type { Controller } from '../../sdk/index.js';

/**
 * The reasons that stall a resource of any of Garage's kinds, besides those that come with a
 * Warning. A node that is down is not among them, because every rollout takes each node down.
 */
export const GARAGE_FAULTS = {
  faultReasons: [
    'BucketIdChanged',
    'ClusterChanged',
    'KeyClaimed',
    'KeyMissing',
    'SecretMismatch',
    'SecretNotImportable',
    'TokenNotAllowed',
    'UnsafeConsistencyMode',
    'UnverifiedPeers',
  ],
  missingInputReasons: [
    'ClusterDeleting',
    'ClusterNotFound',
    'GarageUnavailable',
    'NoAnswer',
    'NotSelected',
    'ReferenceNotGranted',
    'UnresolvedReference',
    'WaitingForSecret',
  ],
} satisfies Partial<Controller>;
