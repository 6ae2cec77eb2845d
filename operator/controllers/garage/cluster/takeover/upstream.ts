/** Recognizes what the upstream operator, rajsinghtech/garage-operator, has left in a cluster. */
import {
  type GarageNodeResource,
  GROUP,
  NODE_LABEL,
  POOL_LABEL,
  SERVING_LABEL,
} from '../../../../../crds/garage/index.js';
import type { KubeObject } from '../../../../../crds/object.js';
import { appliedHashOf } from '../../../../sdk/index.js';
import type { Pod } from '../../pods.js';

/** It makes one GarageNode for each replica, and names that replica in this label. */
const SLOT_LABEL = `${GROUP}/auto-node-slot`;

/** It protects claims with these finalizers, which nobody else would ever remove. */
export const CLAIM_FINALIZER =
  /^(garagenode\.garage\.rajsingh\.info\/pvc-reservation|garage\.rajsingh\.info\/storage-rollout-\w+)$/;

export function isUpstreamPod({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[`${GROUP}/pod-spec-hash`] !== undefined;
}

/** Whether it is an `Auto` node that this operator has not written yet. */
export function isUpstreamAutoNode(node: GarageNodeResource): boolean {
  return node.metadata.labels?.[SLOT_LABEL] !== undefined && appliedHashOf(node) === undefined;
}

/** Whether the Services would drop this pod once they have this operator's selector. */
export function lacksServingLabel(pod: KubeObject): boolean {
  const { labels, deletionTimestamp } = pod.metadata;
  return isUpstreamPod(pod) && !deletionTimestamp && labels?.[SERVING_LABEL] === undefined;
}

/** Whether a pool's DaemonSet made this pod, on the Kubernetes Node and in the pool of `node`. */
export function isDaemonSetPodOf({ spec }: GarageNodeResource, pod: Pod): boolean {
  const { labels = {} } = pod.metadata;
  return (
    spec.nodeLocalPoolName !== undefined &&
    labels[POOL_LABEL] === spec.nodeLocalPoolName &&
    labels[NODE_LABEL] === undefined &&
    pod.spec.nodeName === spec.kubernetesNodeName
  );
}

/** Returns the names of the admin tokens that it stores in Garage for itself. */
export function upstreamTokenNamesOf({ metadata }: KubeObject): string[] {
  const { namespace = '', name, uid = '' } = metadata;
  return ['garage-operator', 'garage-operator-metrics'].map(
    (purpose) => `${purpose}:${namespace}/${name}:${uid}`,
  );
}
