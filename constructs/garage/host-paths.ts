/** What the pod of a pool's node has beyond any other: its place on one Kubernetes Node, and the markers. */
import { type GarageNodeResource, type PodFields, VOLUME_MARKER } from '../../crds/garage/index.js';
import type { Disk, PodFiles } from './volumes.js';

const MARKERS_FOLDER = '/var/run/garage-volume-markers';

/**
 * The pod can run nowhere else, so like a DaemonSet's it stays on a Node that is cordoned, short of
 * resources or out of reach.
 */
const TOLERATIONS = Object.entries({
  'not-ready': 'NoExecute',
  unreachable: 'NoExecute',
  'disk-pressure': 'NoSchedule',
  'memory-pressure': 'NoSchedule',
  'pid-pressure': 'NoSchedule',
  unschedulable: 'NoSchedule',
}).map(([taint, effect]) => ({ key: `node.kubernetes.io/${taint}`, operator: 'Exists', effect }));

/** Returns the pod fields of a pool's node, bound to its Kubernetes Node. */
export function pinnedPodFieldsOf({ spec }: GarageNodeResource): PodFields {
  const { affinity, tolerations = [], topologySpreadConstraints = [] } = spec;
  const onHost = { key: 'metadata.name', operator: 'In', values: [spec.kubernetesNodeName ?? ''] };
  const { nodeSelectorTerms: terms = [] } = {
    ...affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
  };
  // A Node needs to match only one of the terms, so each of them must name the host.
  const nodeSelectorTerms = (terms.length > 0 ? terms : [{}]).map((term) => ({
    ...term,
    matchFields: [...(term.matchFields ?? []), onHost],
  }));
  return {
    ...spec,
    affinity: {
      ...affinity,
      nodeAffinity: {
        ...affinity?.nodeAffinity,
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
      },
    },
    tolerations: [...tolerations, ...TOLERATIONS],
    topologySpreadConstraints,
  };
}

/**
 * The folder of a disk that is not mounted exists and is empty, and Garage would start there as a new
 * node. The kubelet refuses to start a pod while one of these files is missing.
 */
export function volumeMarkersOf(disks: readonly Disk[]): PodFiles {
  const marked = disks.filter(({ hostPathType }) => hostPathType === 'Directory');
  return {
    volumes: marked.map(({ name, hostPath = '' }) => ({
      name: `verify-${name}`,
      hostPath: { path: `${hostPath}/${VOLUME_MARKER}`, type: 'File' },
    })),
    mounts: marked.map(({ name }) => ({
      name: `verify-${name}`,
      mountPath: `${MARKERS_FOLDER}/${name}`,
      readOnly: true,
    })),
  };
}
