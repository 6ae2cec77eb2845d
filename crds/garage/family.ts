import type { Family } from '../family.js';
import { kinds } from '../kinds.js';
import { garageAdminTokenKind } from './admin-token.js';
import { garageBucketKind } from './bucket.js';
import { garageClusterKind } from './cluster.js';
import { garageReferenceGrantKind } from './grant.js';
import { CLUSTER_LABEL, NODE } from './identity.js';
import { garageKeyKind } from './key.js';
import { garageNodeKind } from './node.js';

/** The children of each kind. */
export const OWNS = {
  cluster: [
    kinds.Secret,
    kinds.ConfigMap,
    kinds.Service,
    kinds.PodDisruptionBudget,
    kinds.ServiceMonitor,
    NODE,
  ],
  node: [kinds.Secret, kinds.ConfigMap, kinds.Service, kinds.StatefulSet],
  bucket: [kinds.Ingress, kinds.HTTPRoute],
  key: [kinds.Secret],
  token: [kinds.Secret],
};

export const garageFamily: Family = {
  name: 'garage',
  serves: [
    garageClusterKind,
    garageNodeKind,
    garageBucketKind,
    garageKeyKind,
    garageAdminTokenKind,
    garageReferenceGrantKind,
  ],
  reads: [
    kinds.Secret,
    kinds.Namespace,
    { ...kinds.Pod, labelSelector: CLUSTER_LABEL },
    { ...kinds.PersistentVolumeClaim, labelSelector: CLUSTER_LABEL },
  ],
  owns: [...new Set(Object.values(OWNS).flat())],
  permissions: [
    { kind: kinds.Pod, verbs: ['patch', 'delete'] },
    { kind: kinds.PersistentVolumeClaim, verbs: ['patch', 'delete'] },
    { kind: kinds.Event, verbs: ['list'] },
    { kind: kinds.Node, verbs: ['get', 'list'] },
  ],
};
