/**
 * Finds the pods of a GarageCluster and the addresses of their APIs. The cluster controller uses
 * this to query each node, and `connection.ts` to pick a node for a bucket or a key.
 */
import { attempt, InputError } from '../../../constructs/config/input-error.js';
import { readToken } from '../../../constructs/garage/credentials.js';
import { namespaceOf } from '../../../constructs/garage/names.js';
import { socketOf } from '../../../constructs/garage/public-address.js';
import {
  CLUSTER_LABEL,
  CONTAINER_NAME,
  type GarageClusterResource,
} from '../../../crds/garage/index.js';
import { type Kind, kinds } from '../../../crds/kinds.js';
import type { KubeObject } from '../../../crds/object.js';
import type { Container } from '../../../crds/schema/kubernetes.generated.js';
import type { Advice, Pod as AnyPod, PodSpec, Reader } from '../../sdk/index.js';
import { AdminApi } from './admin/api.js';
import { readSecrets } from './common.js';

export interface Pod extends AnyPod {
  readonly spec: AnyPod['spec'] & { readonly nodeName?: string };
  readonly status?: AnyPod['status'] & {
    readonly podIP?: string;
    readonly podIPs?: readonly { readonly ip: string }[];
  };
}

export interface StatefulSet extends KubeObject {
  readonly spec: {
    readonly replicas?: number;
    readonly podManagementPolicy?: string;
    readonly template: { readonly spec: Partial<PodSpec> };
    readonly volumeClaimTemplates?: readonly Pick<KubeObject, 'metadata'>[];
  };
  readonly status?: { readonly observedGeneration?: number; readonly updateRevision?: string };
}

export const POD_ADVICE: Advice = {
  resourcesField: 'the resources of its tier or GarageNode',
  secrets: [],
};

/** Lists the objects of a kind that have a cluster's label. */
export function listWithClusterLabel<T extends KubeObject>(
  reader: Reader,
  kind: Kind,
  cluster: KubeObject,
): T[] {
  const isOfCluster = ({ metadata }: T) =>
    metadata.labels?.[CLUSTER_LABEL] === cluster.metadata.name;
  return reader.list(kind, isOfCluster, { namespace: namespaceOf(cluster) });
}

export function podsOf(reader: Reader, cluster: GarageClusterResource): Pod[] {
  return listWithClusterLabel(reader, kinds.Pod, cluster);
}

export function isRunning({ status }: Pod): boolean {
  return (
    status?.containerStatuses?.some(
      ({ name, state }) => name === CONTAINER_NAME && state?.running,
    ) ?? false
  );
}

function garageContainerOf(pod: Pod): Container | undefined {
  return pod.spec.containers.find(({ name }) => name === CONTAINER_NAME) as Container | undefined;
}

type Listener = 'rpc' | 'admin' | 's3';

/** Reads the port from the pod, because during a rollout it can differ from the spec's. */
function portOf(pod: Pod, listener: Listener): number | undefined {
  return garageContainerOf(pod)?.ports?.find(({ name }) => name?.split('-')[0] === listener)
    ?.containerPort;
}

/** Returns the `host:port` at which other pods reach a listener. */
export function listenerOf(pod: Pod, listener: Listener): string | undefined {
  const port = portOf(pod, listener);
  return pod.status?.podIP && port ? socketOf(pod.status.podIP, port) : undefined;
}

/**
 * Returns the URL at which this process reaches a listener. Outside a cluster that is a
 * port-forward, because the API server's proxy drops the `Authorization` header.
 */
export async function urlOf(
  reader: Reader,
  pod: Pod,
  listener: Listener,
): Promise<string | undefined> {
  const [socket, port] = [listenerOf(pod, listener), portOf(pod, listener)];
  if (!socket || !port) return undefined;
  return `http://${(await reader.client.tunnelTo(pod.metadata, port)) ?? socket}`;
}

/** The admin API of one running pod, with the token that the pod was started with. */
export async function apiOf(reader: Reader, pod: Pod): Promise<AdminApi | undefined> {
  const ref = garageContainerOf(pod)?.env?.find(({ name }) => name === 'GARAGE_ADMIN_TOKEN')
    ?.valueFrom?.secretKeyRef;
  if (!ref || !isRunning(pod) || pod.metadata.deletionTimestamp) return undefined;
  const url = await urlOf(reader, pod, 'admin');
  const sources = await readSecrets(reader, [ref.name], namespaceOf(pod));
  const token = attempt(() => readToken(sources, ref));
  return !url || token instanceof InputError ? undefined : new AdminApi(url, token);
}
