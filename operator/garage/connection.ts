/** How a bucket or a key gets to its Garage. */
import { sha256 } from '../../constructs/config/hash.js';
import { InputError } from '../../constructs/config/input-error.js';
import { readRpcSecret, readToken, rpcSecretRefOf } from '../../constructs/garage/credentials.js';
import { namespaceOf, s3UrlOf } from '../../constructs/garage/names.js';
import {
  CLUSTER,
  type GarageClusterResource,
  type Ref,
  SERVING_LABEL,
} from '../../crds/garage/index.js';
import type { Resource } from '../../crds/object.js';
import { conditionOf, type View } from '../controller.js';
import { AdminApi, AdminError } from './admin/api.js';
import { readSecrets } from './common.js';
import { apiOf, podsOf, urlOf } from './pods.js';
import { pathOf, refusalOf, targetOf } from './references.js';

export const ADMIN_API_READY = 'AdminApiReady';

export type Dependent = Resource<{ readonly clusterRef: Ref }>;

export interface Connection {
  /** The one that describes the Garage: never a handle on another GarageCluster. */
  readonly cluster: GarageClusterResource;
  readonly api: AdminApi;
  /** Where this process reaches the S3 API. */
  readonly s3Url: string;
}

/** Why a resource cannot get on, as a condition words it. */
export class Obstacle extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** For `.catch`: what Garage or an input did wrong is an observation, and all else is thrown on. */
export function asObstacle(error: unknown): Obstacle {
  if (error instanceof Obstacle) return error;
  if (error instanceof AdminError) return new Obstacle('GarageUnavailable', error.message);
  if (error instanceof InputError) return new Obstacle('WaitingForSecret', error.message);
  throw error;
}

/** @throws Obstacle unless the resource may refer to its cluster. */
export function checkGrant(view: View, resource: Dependent): void {
  const refusal = refusalOf(view, resource, targetOf(resource, CLUSTER, resource.spec.clusterRef));
  if (refusal) throw new Obstacle('ReferenceNotGranted', refusal);
}

/** @throws Obstacle with the reason `ClusterNotFound`, also for one that is being deleted. */
export async function clusterOf(view: View, resource: Dependent): Promise<GarageClusterResource> {
  const find = async (from: Resource, ref: Ref) => {
    const target = targetOf(from, CLUSTER, ref);
    const found = await view.get<GarageClusterResource>(CLUSTER, target.name, target.namespace);
    if (found && !found.metadata.deletionTimestamp) return found;
    throw new Obstacle(
      'ClusterNotFound',
      `GarageCluster ${pathOf(target)} ${found ? 'is being deleted' : 'not found'}`,
    );
  };
  const named = await find(resource, resource.spec.clusterRef);
  const inner = named.spec.connectTo?.clusterRef;
  // Only the name: a handle must not lead into a namespace that granted nothing.
  return inner ? find(named, { name: inner.name }) : named;
}

/** Calls only a Garage that its GarageCluster has found alive, so that a dead one delays no pass. */
export async function connect(view: View, resource: Dependent): Promise<Connection> {
  const cluster = await clusterOf(view, resource);
  const { status, message = 'it has no status yet' } = conditionOf(cluster, ADMIN_API_READY) ?? {};
  const waiting = (cause: string) =>
    new Obstacle('WaitingForCluster', `GarageCluster "${cluster.metadata.name}": ${cause}`);
  if (status !== 'True') throw waiting(message);
  if (!cluster.status?.layoutVersion) throw waiting('it has no layout yet');
  if (!cluster.spec.storage) {
    return { cluster, api: await handleApiOf(view, cluster), s3Url: s3UrlOf(cluster).origin };
  }

  const members = (cluster.status.members ?? []).filter(
    (each) => each.inLayout && !each.strangerId,
  );
  const pods = podsOf(view, cluster).filter(
    ({ metadata }) =>
      metadata.labels?.[SERVING_LABEL] === 'true' &&
      members.some(({ observedPodUid }) => observedPodUid === metadata.uid),
  );
  const candidates = await Promise.all(
    pods.map(async (pod) => {
      const [api, s3Url] = [await apiOf(view, pod), await urlOf(view, pod, 's3')];
      return api && s3Url ? [{ cluster, api, s3Url }] : [];
    }),
  );
  if (candidates.flat().length === 0) throw waiting('none of its nodes is serving');
  return firstToAnswer(candidates.flat());
}

async function firstToAnswer(candidates: readonly Connection[]): Promise<Connection> {
  try {
    return await Promise.any(candidates.map((each) => each.api.ping().then(() => each)));
  } catch (error) {
    throw (error as AggregateError).errors[0];
  }
}

async function handleTokenOf(view: View, cluster: GarageClusterResource): Promise<string> {
  const ref = cluster.spec.connectTo?.adminTokenSecretRef;
  if (!ref) {
    const message = `GarageCluster "${cluster.metadata.name}" has neither storage nor connectTo.adminTokenSecretRef`;
    throw new Obstacle('WaitingForCluster', message);
  }
  return readToken(await readSecrets(view, [ref.name], namespaceOf(cluster)), ref);
}

export async function handleApiOf(view: View, cluster: GarageClusterResource): Promise<AdminApi> {
  return new AdminApi(
    cluster.spec.connectTo?.adminApiEndpoint ?? '',
    await handleTokenOf(view, cluster),
  );
}

/** What generated keys are derived from: the RPC secret, or the token of a handle that lacks it. */
export async function seedOf(view: View, cluster: GarageClusterResource): Promise<string> {
  const { storage, connectTo, network } = cluster.spec;
  const ref = storage
    ? rpcSecretRefOf(cluster)
    : (connectTo?.rpcSecretRef ?? network?.rpcSecretRef);
  if (!ref) return sha256(await handleTokenOf(view, cluster));
  return readRpcSecret(await readSecrets(view, [ref.name], namespaceOf(cluster)), ref);
}
