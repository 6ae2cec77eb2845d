/**
 * Decides whether a pool's node may mount its folders. Two Garage processes on one folder would share
 * an identity and corrupt its database, and no scheduler or volume driver prevents that for a host path.
 */
import { namespaceOf } from '../../../../constructs/garage/names.js';
import {
  DISK_VOLUME,
  type GarageNodeResource,
  hostDisksOf,
  NODE,
  NODE_LABEL,
  overlap,
} from '../../../../crds/garage/index.js';
import { kinds } from '../../../../crds/kinds.js';
import { idOf, type KubeObject } from '../../../../crds/object.js';
import { hasEnded, isOfKind, type Reader } from '../../../sdk/index.js';
import type { Refusal } from '../cluster/refusals.js';
import { isDaemonSetPodOf } from '../cluster/takeover/upstream.js';
import { isOlder } from '../common.js';
import type { Pod } from '../pods.js';

type Lister = Pick<Reader, 'list'>;

/** The node's pod is still the upstream operator's, which the cluster's rollout is going to delete. */
export const AWAITS_ROLLOUT = 'WaitingForRollout';

const ENFORCE_LABEL = 'pod-security.kubernetes.io/enforce';

/**
 * A host path gives access to the Node, which the right to write a GarageCluster must not include.
 * Pod Security allows it in a namespace without a label, so the operator asks for the label itself.
 */
export function hostPathsRefusalIn(reader: Lister, name: string): string | undefined {
  const [namespace] = reader.list(kinds.Namespace, ({ metadata }) => metadata.name === name);
  if (namespace?.metadata.labels?.[ENFORCE_LABEL] === 'privileged') return undefined;
  return `host paths need an administrator's consent: kubectl label namespace ${name} ${ENFORCE_LABEL}=privileged`;
}

export function hostPathsRefusalOf(reader: Lister, node: GarageNodeResource): Refusal | undefined {
  if (!node.spec.hostPaths) return undefined;
  const refusal = hostPathsRefusalIn(reader, namespaceOf(node));
  if (refusal) return { reason: 'HostPathsNotAllowed', message: refusal };
  const user = otherUserOf(reader, node);
  if (!user) return undefined;
  const message = `${idOf(user)} uses its folders on Node ${node.spec.kubernetesNodeName ?? ''}`;
  const isOwn =
    isOfKind(user, kinds.Pod) &&
    namespaceOf(user) === namespaceOf(node) &&
    isDaemonSetPodOf(node, user as Pod);
  return { reason: isOwn ? AWAITS_ROLLOUT : 'HostPathInUse', message };
}

/** Returns a Garage pod that mounts one of the node's folders, or an older GarageNode that will. */
function otherUserOf(reader: Lister, node: GarageNodeResource): KubeObject | undefined {
  const { kubernetesNodeName: host } = node.spec;
  const own = foldersOf(node);
  const isShared = (folder: string) => own.some((each) => overlap(each, folder));
  const isOwnPod = (pod: Pod) =>
    namespaceOf(pod) === namespaceOf(node) &&
    pod.metadata.labels?.[NODE_LABEL] === node.metadata.name;
  const mountsFolder = (pod: Pod) =>
    pod.spec.nodeName === host &&
    !isOwnPod(pod) &&
    !hasEnded(pod) &&
    dataFoldersOf(pod).some(isShared);
  const asksForFolder = (other: GarageNodeResource) =>
    other.spec.kubernetesNodeName === host &&
    isOlder(other, node) &&
    foldersOf(other).some(isShared);
  const [pod] = reader.list(kinds.Pod, mountsFolder, 'everywhere');
  const rivals = reader.list(NODE, asksForFolder, 'everywhere');
  return pod ?? rivals.find((other) => !hostPathsRefusalIn(reader, namespaceOf(other)));
}

function foldersOf({ spec }: GarageNodeResource): string[] {
  return spec.hostPaths ? hostDisksOf(spec.hostPaths).map(({ hostPath }) => hostPath) : [];
}

/** A sidecar's host path, such as the whole of `/` for an exporter, holds no node's data. */
function dataFoldersOf({ spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name, hostPath }) =>
    hostPath && DISK_VOLUME.test(name) ? hostPath.path : [],
  );
}
