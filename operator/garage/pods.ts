import { isIPv6 } from 'node:net';
import { attempt, InputError } from '../../constructs/config/input-error.js';
import { readToken } from '../../constructs/garage/credentials.js';
import { namespaceOf } from '../../constructs/garage/names.js';
import {
  CLUSTER_LABEL,
  CONTAINER_NAME,
  type GarageClusterResource,
} from '../../crds/garage/index.js';
import { type Kind, kinds } from '../../crds/kinds.js';
import type { KubeObject } from '../../crds/object.js';
import type { Container } from '../../crds/schema/kubernetes.generated.js';
import type { View } from '../controller.js';
import type { Pod as AnyPod } from '../workloads/objects.js';
import { AdminApi } from './admin/api.js';
import { readSecrets } from './common.js';

export interface Pod extends AnyPod {
  readonly spec: AnyPod['spec'] & { readonly nodeName?: string };
  readonly status?: AnyPod['status'] & { readonly podIP?: string };
}

export interface StatefulSet extends KubeObject {
  readonly spec: {
    readonly template: {
      readonly spec: { readonly volumes?: readonly { readonly name: string }[] };
    };
    readonly volumeClaimTemplates?: readonly Pick<KubeObject, 'metadata'>[];
  };
  readonly status?: { readonly observedGeneration?: number; readonly updateRevision?: string };
}

/** The objects of a kind that bear a cluster's label. */
export function labelled<T extends KubeObject>(view: View, kind: Kind, cluster: KubeObject): T[] {
  const isOfCluster = ({ metadata }: T) =>
    metadata.labels?.[CLUSTER_LABEL] === cluster.metadata.name;
  return view.list(kind, isOfCluster, { namespace: namespaceOf(cluster) });
}

export function podsOf(view: View, cluster: GarageClusterResource): Pod[] {
  return labelled(view, kinds.Pod, cluster);
}

export function isRunning({ status }: Pod): boolean {
  return (
    status?.containerStatuses?.some(
      ({ name, state }) => name === CONTAINER_NAME && state?.running,
    ) ?? false
  );
}

export function socketOf(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function garageIn(pod: Pod): Container | undefined {
  return pod.spec.containers.find(({ name }) => name === CONTAINER_NAME) as Container | undefined;
}

/** Where a pod listens. During a rollout that need not be what the spec says. */
export function listenerOf(pod: Pod, name: 'rpc' | 'admin'): string | undefined {
  const port = garageIn(pod)?.ports?.find((each) => each.name === name)?.containerPort;
  return pod.status?.podIP && port ? socketOf(pod.status.podIP, port) : undefined;
}

/** The admin API of one running pod, with the token that the pod was started with. */
export async function apiOf(view: View, pod: Pod): Promise<AdminApi | undefined> {
  const socket = listenerOf(pod, 'admin');
  const ref = garageIn(pod)?.env?.find(({ name }) => name === 'GARAGE_ADMIN_TOKEN')?.valueFrom
    ?.secretKeyRef;
  if (!socket || !ref || !isRunning(pod) || pod.metadata.deletionTimestamp) return undefined;
  const sources = await readSecrets(view, [ref.name], namespaceOf(pod));
  const token = attempt(() => readToken(sources, ref));
  return token instanceof InputError ? undefined : new AdminApi(`http://${socket}`, token);
}
